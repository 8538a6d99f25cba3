"""What the restricted standard adds: a pod must opt in to each hardening, so the default settings fail it."""

from minik8s.api.objects import dig

from . import baseline
from .baseline import Violations
from .subject import Subject, Violation, named, uses

_VOLUME_TYPES = {
    *("configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image", "persistentVolumeClaim", "projected"),
    "secret",
}


def privilege_escalation(pod: Subject) -> Violations:
    field = "allowPrivilegeEscalation"
    if not pod.is_windows and (offence := pod.offence(lambda c: {dig(c, "securityContext", field) is False} - {True})):
        yield Violation(f"{field} != false", f"{offence.who} must set securityContext.{field}=false")


def capabilities(pod: Subject) -> Violations:
    keeping = pod.offence(lambda c: {"ALL"} - {*dig(c, "securityContext", "capabilities", "drop", default=())})
    details = [
        f'{keeping.who} must set securityContext.capabilities.drop=["ALL"]' if keeping else None,
        baseline.added_capabilities(pod, {"NET_BIND_SERVICE"}),
    ]
    if any(details) and not pod.is_windows:
        yield Violation("unrestricted capabilities", "; ".join(filter(None, details)))


def volume_types(pod: Subject) -> Violations:
    if volumes := [volume for volume in pod.spec.get("volumes", ()) if not volume.keys() & _VOLUME_TYPES]:
        who = named("volume", [volume["name"] for volume in volumes])
        types = sorted({min(volume.keys() - {"name"}, default="unknown") for volume in volumes})
        yield Violation(
            "restricted volume types", f"{who} {uses(len(volumes))} {named('restricted volume type', types)}"
        )


def non_root(pod: Subject) -> Violations:
    if offence := pod.setting("runAsNonRoot", allowed=bool):
        yield Violation("runAsNonRoot != true", f"{offence.who} must not set securityContext.runAsNonRoot=false")
    elif offence := pod.unset("runAsNonRoot"):
        yield Violation("runAsNonRoot != true", f"pod or {offence.who} must set securityContext.runAsNonRoot=true")


def non_zero_user(pod: Subject) -> Violations:
    if offence := pod.setting("runAsUser", allowed=bool):
        yield Violation("runAsUser=0", f"{offence.who} must not set runAsUser=0")


def seccomp(pod: Subject) -> Violations:
    if pod.is_windows:
        return
    if unconfined := list(baseline.seccomp(pod)):
        yield from unconfined
    elif offence := pod.unset("seccompProfile"):
        choices = '"RuntimeDefault" or "Localhost"'
        yield Violation(
            "seccompProfile", f"pod or {offence.who} must set securityContext.seccompProfile.type to {choices}"
        )


CHECKS = (
    # The check, the minor version that brought it, and the baseline check that it replaces.
    (privilege_escalation, 8, None),
    (capabilities, 22, baseline.capabilities),
    (volume_types, 0, baseline.host_paths),
    (non_root, 0, None),
    (non_zero_user, 23, None),
    (seccomp, 19, baseline.seccomp),
)
