"""MutatingWebhookConfiguration and ValidatingWebhookConfiguration."""

from urllib.parse import urlsplit

from minik8s.api.names import dns_1035_label, dns_subdomain
from minik8s.api.objects import Object

from ...registry.columns import AGE, NAME, Column
from ...registry.invalid import Errors, invalid, required
from ...registry.metadata import follows
from ...registry.strategy import Strategy
from ...schema.defaults import default_values
from ..rules import distinct, domain_name, each, one_of
from .admission_matching import FAILURE_POLICIES, MATCH_DEFAULTS, validate_match_conditions, validate_matching

_DEFAULTS = MATCH_DEFAULTS | {"failurePolicy": "Fail", "timeoutSeconds": 10}
_REVIEW_VERSIONS = ("v1", "v1beta1")

default_values("admissionregistration.v1.ValidatingWebhook", **_DEFAULTS)
default_values("admissionregistration.v1.MutatingWebhook", **_DEFAULTS, reinvocationPolicy="Never")
default_values("admissionregistration.v1.ServiceReference", port=443)


class ValidatingWebhookStrategy(Strategy):
    serves = ("admissionregistration.k8s.io", "v1", "validatingwebhookconfigurations")
    has_generation = update_needs_version = True
    columns = (NAME, Column("Webhooks", lambda obj: len(obj.get("webhooks", ())), "integer"), AGE)

    def validate(self, obj: Object) -> Errors:
        webhooks = list(each(obj, "webhooks", ""))
        yield from distinct((f"{path}.name", webhook["name"]) for path, webhook in webhooks if webhook["name"])
        for path, webhook in webhooks:
            yield from _webhook_errors(webhook, path)


class MutatingWebhookStrategy(ValidatingWebhookStrategy):
    serves = ("admissionregistration.k8s.io", "v1", "mutatingwebhookconfigurations")


def _webhook_errors(webhook: Object, path: str) -> Errors:
    yield from domain_name(f"{path}.name", webhook["name"], least_segments=3)
    yield from validate_matching(webhook, path, "rules")
    yield from one_of(f"{path}.failurePolicy", webhook["failurePolicy"], FAILURE_POLICIES)
    if webhook["sideEffects"] is None:
        yield required(f"{path}.sideEffects", "must specify one of None, NoneOnDryRun")
    else:
        yield from one_of(f"{path}.sideEffects", webhook["sideEffects"], ("None", "NoneOnDryRun"))
    if not 1 <= (seconds := webhook["timeoutSeconds"]) <= 30:
        yield invalid(f"{path}.timeoutSeconds", seconds, "the timeout value must be between 1 and 30 seconds")
    yield from one_of(f"{path}.reinvocationPolicy", webhook.get("reinvocationPolicy", "Never"), ("IfNeeded", "Never"))
    yield from validate_client_config(webhook["clientConfig"], f"{path}.clientConfig")
    yield from validate_match_conditions(webhook, path)
    yield from validate_review_versions(webhook["admissionReviewVersions"], f"{path}.admissionReviewVersions")


def validate_review_versions(versions: list[str] | None, path: str) -> Errors:
    if not versions:
        yield required(path, f"must specify one of {', '.join(_REVIEW_VERSIONS)}")
        return
    seen = set()
    for index, version in enumerate(versions):
        if version in seen:
            yield invalid(f"{path}[{index}]", version, "duplicate version")
        yield from follows(dns_1035_label, f"{path}[{index}]", version)
        seen.add(version)
    if seen.isdisjoint(_REVIEW_VERSIONS):
        yield invalid(path, versions, f"must include at least one of {', '.join(_REVIEW_VERSIONS)}")


def validate_client_config(config: Object, path: str) -> Errors:
    if ("url" in config) == ("service" in config):
        yield required(path, "exactly one of url or service is required")
    elif "url" in config:
        yield from _url_errors(config["url"], f"{path}.url")
    else:
        service, here = config["service"], f"{path}.service"
        for name, blamed in (("name", "namespace"), ("namespace", "name")):  # the real server swaps them
            if not service[name]:
                yield required(f"{here}.{blamed}", f"service {name} is required")
        yield from validate_service_port(service, here)
        yield from _path_errors(service.get("path", ""), f"{here}.path")


def validate_service_port(service: Object, path: str) -> Errors:
    if not 1 <= service["port"] <= 65535:
        yield invalid(f"{path}.port", service["port"], "port is not valid: must be between 1 and 65535, inclusive")


def _url_errors(text: str, path: str) -> Errors:
    form = "; desired format: https://host[/path]"
    try:
        url = urlsplit(text)
    except ValueError as error:
        yield required(path, f"url must be a valid URL: {error}{form}")
        return
    if url.scheme != "https":
        yield invalid(path, url.scheme, f"'https' is the only allowed URL scheme{form}")
    if not url.netloc:
        yield invalid(path, "", f"host must be specified{form}")
    unwanted = {"user information is": url.username, "fragments are": url.fragment, "query parameters are": url.query}
    yield from (invalid(path, part, f"{what} not permitted in the URL") for what, part in unwanted.items() if part)


def _path_errors(text: str, path: str) -> Errors:
    if text in ("", "/"):
        return
    if not text.startswith("/"):
        yield invalid(path, text, "must start with a '/'")
    for index, segment in enumerate(text[1:].removesuffix("/").split("/")):
        if not segment:
            yield invalid(path, text, f"segment[{index}] may not be empty")
        else:
            yield from (invalid(path, text, f"segment[{index}]: {complaint}") for complaint in dns_subdomain(segment))
