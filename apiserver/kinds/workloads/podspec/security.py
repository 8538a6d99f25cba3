"""Security contexts, of a container and of the pod, and the namespaces that the pod shares with its node."""

import re

from minik8s.api.objects import Object, dig

from ....registry.invalid import Errors, duplicate, forbidden, invalid, required, too_long, unsupported
from ...field_rules import LARGEST_INT32, between, choices, descending
from ...rules import each, one_of
from .parts import each_container
from .windows import validate_windows_options

_SYSCTL_SEGMENT = "[a-z0-9]([-_a-z0-9]*[a-z0-9])?"
_SYSCTL = rf"({_SYSCTL_SEGMENT}[\./])*{_SYSCTL_SEGMENT}"
_IPC_SYSCTLS = re.compile(r"kernel\.(sem|shm(all|max|mni|_rmid_forced)?|msg(max|mnb|mni)?)|fs\.mqueue\..*")
_POD_POLICIES = {
    "fsGroupChangePolicy": ("Always", "OnRootMismatch"),
    "supplementalGroupsPolicy": ("Merge", "Strict"),
    "seLinuxChangePolicy": ("Recursive",),
}
_PROFILE_TYPES = ("Localhost", "RuntimeDefault", "Unconfined")
_LONGEST_PROFILE = 4095


def _validate_shared(context: Object, path: str) -> Errors:
    for name in ("runAsUser", "runAsGroup", "fsGroup"):
        if name in context:
            yield from between(f"{path}.{name}", context[name], 0, LARGEST_INT32)
    if "seccompProfile" in context:
        yield from _validate_seccomp(context["seccompProfile"], f"{path}.seccompProfile")
    if "windowsOptions" in context:
        yield from validate_windows_options(context["windowsOptions"], f"{path}.windowsOptions")
    if "appArmorProfile" in context:
        yield from _validate_app_armor(context["appArmorProfile"], f"{path}.appArmorProfile")


def _validate_profile_type(profile: Object, path: str, field: str) -> Errors:
    if profile["type"]:
        yield from one_of(f"{path}.type", profile["type"], _PROFILE_TYPES)
    else:
        yield required(f"{path}.type", f"type is required when {field} is set")


def _validate_seccomp(profile: Object, path: str) -> Errors:
    yield from _validate_profile_type(profile, path, "seccompProfile")
    here, file = f"{path}.localhostProfile", profile.get("localhostProfile")
    if profile["type"] != "Localhost":
        if file is not None:
            yield invalid(here, profile, "can only be set when seccomp type is Localhost")
    elif file is None:
        yield required(here, "must be set when seccomp type is Localhost")
    else:
        yield from descending(here, file)


def _validate_app_armor(profile: Object, path: str) -> Errors:
    yield from _validate_profile_type(profile, path, "appArmorProfile")
    here, name = f"{path}.localhostProfile", profile.get("localhostProfile")
    if profile["type"] == "Localhost":
        if not name:
            yield required(here, "must be set when AppArmor type is Localhost")
        elif name != name.strip():
            yield invalid(here, name, "must not be padded with whitespace")
        if name and len(name.encode()) > _LONGEST_PROFILE:
            yield too_long(here, _LONGEST_PROFILE)
    elif name is not None and profile["type"] in _PROFILE_TYPES:
        yield invalid(here, name, "can only be set when AppArmor type is Localhost")


def validate_container_security(context: Object, path: str, spec: Object) -> Errors:
    yield from _validate_shared(context, path)
    if (proc_mount := context.get("procMount", "Default")) not in ("Default", "Unmasked"):
        yield unsupported(f"{path}.procMount", proc_mount, ("Default", "Unmasked"))
    elif proc_mount == "Unmasked" and spec.get("hostUsers", True):
        yield invalid(f"{path}.procMount", proc_mount, "`hostUsers` must be false to use `Unmasked`")
    if context.get("allowPrivilegeEscalation") is False:
        contradiction = "cannot set `allowPrivilegeEscalation` to false and"
        if context.get("privileged"):
            yield invalid(path, context, f"{contradiction} `privileged` to true")
        if "CAP_SYS_ADMIN" in dig(context, "capabilities", "add", default=()):
            yield invalid(path, context, f"{contradiction} `capabilities.Add` CAP_SYS_ADMIN")


def validate_pod_security(spec: Object, path: str) -> Errors:
    context, path = spec["securityContext"], f"{path}.securityContext"
    yield from _validate_shared(context, path)
    for here, group in each(context, "supplementalGroups", path):
        yield from between(here, group, 0, LARGEST_INT32)
    yield from choices(context, path, _POD_POLICIES)
    seen: set[str] = set()
    for here, sysctl in each(context, "sysctls", path):
        yield from _validate_sysctl(sysctl["name"], f"{here}.name", spec, seen)
        seen.add(sysctl["name"])


def _validate_sysctl(name: str, path: str, spec: Object, seen: set[str]) -> Errors:
    if not name:
        yield required(path)
    elif len(name) > 253 or not re.fullmatch(_SYSCTL, name):
        yield invalid(path, name, f"must have at most 253 characters and match regex ^{_SYSCTL}$")
    elif name in seen:
        yield duplicate(path, name)
    dotted = name.translate(str.maketrans("./", "/.")) if re.match("[^.]*/", name) else name
    for shared, is_affected in (
        ("hostNetwork", dotted.startswith("net.")),
        ("hostIPC", _IPC_SYSCTLS.fullmatch(dotted)),
    ):
        if shared in spec and is_affected:
            yield invalid(path, name, f"may not be specified when '{shared}' is true")


def validate_shared_processes(spec: Object, path: str) -> Errors:
    if spec["shareProcessNamespace"] and "hostPID" in spec:
        detail = "ShareProcessNamespace and HostPID cannot both be enabled"
        yield invalid(f"{path}.securityContext.shareProcessNamespace", True, detail)


def validate_user_namespace(spec: Object, path: str) -> Errors:
    if spec["hostUsers"]:
        return
    for name, shown in (("hostNetwork", "hostNetwork"), ("hostPID", "HostPID"), ("hostIPC", "HostIPC")):
        if name in spec:
            yield forbidden(f"{path}.{shown}", "when `hostUsers` is false")
    for here, container in each_container(spec, path):
        if "volumeDevices" in container:
            yield forbidden(f"{here}.volumeDevices", "when `hostUsers` is false")
