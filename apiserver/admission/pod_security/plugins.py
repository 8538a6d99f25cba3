"""Pods are refused. Workloads and namespaces are only warned about, since their pods are judged one by one."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from minik8s.api.objects import Key, Object, dig, labels_of, name_of
from minik8s.api.resources import NAMESPACES, PODS

from ...kinds.workloads.podspec.parts import containers_of
from ...registry.call import Call
from ...registry.invalid import refuse_if_invalid
from ..chain import Attempt, Plugin
from ..refusal import refusal
from .standard import LEVELS, Standard, enforced, label_errors, names_a_level, warned_of
from .subject import plural

MOST_PODS = 3000
_TEMPLATES = {
    "podtemplates": ("template",),
    "cronjobs.batch": ("spec", "jobTemplate", "spec", "template"),
    **dict.fromkeys(("replicationcontrollers", "jobs.batch"), ("spec", "template")),
    **{f"{name}.apps": ("spec", "template") for name in ("daemonsets", "deployments", "replicasets", "statefulsets")},
}


class PodSecurity(Plugin):
    resources = ("pods", "pods/ephemeralcontainers")
    operations = ("CREATE", "UPDATE")

    def validate(self, attempt: Attempt) -> None:
        labels, pod = _namespace_labels(attempt.call), attempt.obj
        if not names_a_level(labels):
            return
        # A pod that is older than the policy can still be labelled or released, as long as it runs nothing new.
        if attempt.old and _images(attempt.old) == _images(pod):
            return
        if verdict := _verdict(enforced(labels), pod):
            raise refusal(attempt, f"violates {verdict}")
        if (standard := warned_of(labels)) != enforced(labels):
            _warn(attempt.call, standard, pod)


class PodSecurityOfTemplates(Plugin):
    resources = tuple(_TEMPLATES)
    operations = ("CREATE", "UPDATE")

    def validate(self, attempt: Attempt) -> None:
        if template := dig(attempt.obj, *_TEMPLATES[attempt.call.kind.collection]):
            _warn(attempt.call, warned_of(_namespace_labels(attempt.call)), template)


class PodSecurityOfNamespaces(Plugin):
    resources = ("namespaces",)
    operations = ("CREATE", "UPDATE")

    def validate(self, attempt: Attempt) -> None:
        call, labels = attempt.call, labels_of(attempt.obj)
        old_labels = labels_of(attempt.old) if attempt.old else {}
        if (errors := list(label_errors(labels))) != list(label_errors(old_labels)):
            refuse_if_invalid("", NAMESPACES.kind, call.name, errors)
        new, old = enforced(labels), enforced(old_labels)
        is_no_stricter = new.version == old.version and LEVELS.index(new.level) <= LEVELS.index(old.level)
        if not is_no_stricter:
            call.warnings += _existing_violations(call, new)


def _namespace_labels(call: Call) -> Mapping[str, str]:
    namespace = call.registry.view(NAMESPACES, Key("", call.namespace))
    return labels_of(namespace) if namespace else {}


def _images(pod: Object) -> list[tuple[str, str]]:
    return [(container["name"], container.get("image", "")) for container in containers_of(pod["spec"])]


def _verdict(standard: Standard, pod: Object) -> str | None:
    violations = standard.violations(pod)
    return f'PodSecurity "{standard}": {", ".join(map(str, violations))}' if violations else None


def _warn(call: Call, standard: Standard, pod: Object) -> None:
    if verdict := _verdict(standard, pod):
        call.warn(f"would violate {verdict}")


def _existing_violations(call: Call, standard: Standard) -> Iterator[str]:
    """Pods that fail for the same reasons share a line."""
    records, names_by_reasons = list(call.registry.collection(PODS).records(call.name)), defaultdict(list)
    for record in records[:MOST_PODS]:
        if violations := standard.violations(pod := record.object()):
            names_by_reasons[", ".join(violation.reason for violation in violations)].append(name_of(pod))
    if len(records) > MOST_PODS:
        checked = f"the first {MOST_PODS} of {len(records)} existing pods"
        yield f"new PodSecurity enforce level only checked against {checked}"
    if names_by_reasons:
        yield f'existing pods in namespace "{call.name}" violate the new PodSecurity enforce level "{standard}"'
    for reasons, (first, *others) in names_by_reasons.items():
        more = f" (and {len(others)} other {plural('pod', len(others))})" if others else ""
        yield f"{first}{more}: {reasons}"
