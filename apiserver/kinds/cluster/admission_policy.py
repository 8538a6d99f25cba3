"""ValidatingAdmissionPolicy and its binding."""

import re

from minik8s.api.names import dns_1035_label, dns_subdomain, path_segment, qualified_name
from minik8s.api.objects import Object
from minik8s.api.selectors import format_label_selector

from ...registry.columns import AGE, NAME, Column
from ...registry.invalid import Errors, forbidden, invalid, required
from ...registry.metadata import follows
from ...registry.strategy import Strategy, field_at
from ...schema.defaults import default_values
from ..cells import UNSET
from ..rules import (
    at_most,
    distinct,
    each,
    if_set,
    must_be_one_of,
    must_follow,
    needs,
    one_of,
    validate_conditions,
    validate_label_selector,
)
from .admission_matching import FAILURE_POLICIES, needs_expression, validate_match_conditions, validate_matching

_RULE_LISTS = ("resourceRules", "excludeResourceRules")
_REASONS = ("Forbidden", "Invalid", "RequestEntityTooLarge")

default_values("admissionregistration.v1.ValidatingAdmissionPolicySpec", failurePolicy="Fail")


def _param_kind(policy: Object) -> str:
    kind = policy["spec"].get("paramKind")
    return f"{kind['apiVersion']}/{kind['kind']}" if kind else UNSET


class AdmissionPolicyStrategy(Strategy):
    serves = ("admissionregistration.k8s.io", "v1", "validatingadmissionpolicies")
    has_generation = update_needs_version = True
    columns = (
        NAME,
        Column("Validations", lambda policy: len(policy["spec"].get("validations", ())), "integer"),
        Column("ParamKind", _param_kind),
        AGE,
    )

    def validate(self, obj: Object) -> Errors:
        spec = obj["spec"]
        yield from one_of("spec.failurePolicy", spec["failurePolicy"], FAILURE_POLICIES)
        if "paramKind" in spec:
            yield from _param_kind_errors(spec["paramKind"], "spec.paramKind")
        if (constraints := spec.get("matchConstraints")) is None:
            yield required("spec.matchConstraints")
        else:
            yield from validate_matching(constraints, "spec.matchConstraints", *_RULE_LISTS)
            yield from needs(constraints, "spec.matchConstraints", "resourceRules")
        yield from validate_match_conditions(spec, "spec")
        for path, variable in each(spec, "variables", "spec"):
            yield from must_follow(_identifier, f"{path}.name", variable["name"].strip())
            yield from needs_expression(f"{path}.expression", variable["expression"])
        if "validations" not in spec and "auditAnnotations" not in spec:
            for name in ("validations", "auditAnnotations"):
                yield required(f"spec.{name}", "validations or auditAnnotations must contain at least one item")
        for path, validation in each(spec, "validations", "spec"):
            yield from _validation_errors(validation, path)
        yield from _annotation_errors(spec, obj["metadata"].get("name", ""))

    def validate_status(self, obj: Object, old: Object) -> Errors:
        for path, warning in each(obj["status"].get("typeChecking", {}), "expressionWarnings", "status.typeChecking"):
            yield from needs(warning, path, "fieldRef", "warning")
        yield from validate_conditions(obj["status"], "status")


def _identifier(text: str) -> tuple[str, ...]:
    return () if re.fullmatch("[_a-zA-Z][_a-zA-Z0-9]*", text) else ("name is not a valid CEL identifier",)


def _param_kind_errors(kind: Object, path: str) -> Errors:
    group, _, version = kind.get("apiVersion", "").rpartition("/")
    yield from needs(kind, path, "apiVersion")
    if "apiVersion" in kind:
        yield from if_set(dns_subdomain, f"{path}.apiVersion", group or None)
        yield from follows(dns_1035_label, f"{path}.apiVersion", version)
    yield from must_follow(dns_1035_label, f"{path}.kind", kind.get("kind", "").lower())


def _validation_errors(validation: Object, path: str) -> Errors:
    yield from needs_expression(f"{path}.expression", validation["expression"])
    for name in ("message", "messageExpression"):
        if validation.get(name, "").isspace():
            yield invalid(f"{path}.{name}", validation[name], "must be non-empty if specified")
    if "\n" in validation.get("message", "").strip():
        yield invalid(f"{path}.message", validation["message"], "must not contain line breaks")
    if "reason" in validation:
        yield from one_of(f"{path}.reason", validation["reason"], _REASONS)


def _annotation_errors(spec: Object, policy_name: str) -> Errors:
    annotations = list(each(spec, "auditAnnotations", "spec"))
    yield from at_most("spec.auditAnnotations", annotations, 20)
    yield from distinct((f"{path}.key", annotation["key"]) for path, annotation in annotations)
    for path, annotation in annotations:
        yield from follows(qualified_name, f"{path}.key", f"{policy_name}/{annotation['key']}")
        yield from needs_expression(f"{path}.valueExpression", annotation["valueExpression"])


def _param_ref(binding: Object) -> str:
    if (reference := binding["spec"].get("paramRef")) is None:
        return UNSET
    if "name" in reference:
        return f"{reference.get('namespace', '*')}/{reference['name']}"
    return format_label_selector(reference["selector"])


class AdmissionPolicyBindingStrategy(Strategy):
    serves = ("admissionregistration.k8s.io", "v1", "validatingadmissionpolicybindings")
    has_generation = update_needs_version = True
    columns = (NAME, Column("PolicyName", field_at("spec", "policyName")), Column("ParamRef", _param_ref), AGE)

    def validate(self, obj: Object) -> Errors:
        spec, actions = obj["spec"], obj["spec"].get("validationActions", [])
        yield from must_follow(dns_subdomain, "spec.policyName", spec.get("policyName"))
        if "paramRef" in spec:
            yield from _param_ref_errors(spec["paramRef"], "spec.paramRef")
        if "matchResources" in spec:
            yield from validate_matching(spec["matchResources"], "spec.matchResources", *_RULE_LISTS)
        if not actions:
            yield required("spec.validationActions", "at least one validation action is required")
        yield from distinct(each(spec, "validationActions", "spec"))
        for path, action in each(spec, "validationActions", "spec"):
            yield from one_of(path, action, ("Audit", "Deny", "Warn"))
        if "Deny" in actions and "Warn" in actions:
            yield invalid("spec.validationActions", actions, "must not contain both Deny and Warn")


def _param_ref_errors(reference: Object, path: str) -> Errors:
    yield from if_set(path_segment, f"{path}.name", reference.get("name"))
    yield from validate_label_selector(reference.get("selector"), f"{path}.selector")
    if "name" in reference and "selector" in reference:
        yield from (forbidden(f"{path}.{n}", "name and selector are mutually exclusive") for n in ("name", "selector"))
    elif "name" not in reference and "selector" not in reference:
        yield required(path, "one of name or selector must be specified")
    action = reference.get("parameterNotFoundAction")
    yield from must_be_one_of(f"{path}.parameterNotFoundAction", action, ("Deny", "Allow"))
