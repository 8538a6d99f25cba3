"""The baseline standard: it blocks the known ways out of a container, and allows the default settings."""

from collections.abc import Iterator

from minik8s.api.objects import Object, dig

from ...auth.quoting import quoted
from .subject import Offence, Subject, Violation, in_quotes, named, plural, uses

Violations = Iterator[Violation]

_CAPABILITIES = {
    *("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE"),
    *("SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
}
_CONFINED = ("RuntimeDefault", "Localhost")
# With the minor version from which each is allowed.
_SELINUX_TYPES = {"container_t": 0, "container_init_t": 0, "container_kvm_t": 0, "container_engine_t": 31}
_SYSCTLS = {"kernel.shm_rmid_forced": 0} | {
    f"net.ipv4.{name}": minor
    for minor, names in (
        (0, ("ip_local_port_range", "ip_unprivileged_port_start", "ping_group_range", "tcp_syncookies")),
        (27, ("ip_local_reserved_ports",)),
        (29, ("tcp_fin_timeout", "tcp_keepalive_intvl", "tcp_keepalive_probes", "tcp_keepalive_time")),
        (32, ("tcp_rmem", "tcp_wmem")),
    )
    for name in names
}


def app_armor(pod: Subject) -> Violations:
    offence = pod.setting("appArmorProfile", "type", allowed=_CONFINED.__contains__)
    who, values = ([offence.who], offence.values) if offence else ([], [])
    keys = [key for key in pod.annotations if key.startswith("container.apparmor.security.beta.kubernetes.io/")]
    if annotations := _unconfined_annotations(pod, keys, "", "runtime/default"):
        who, values = [*who, plural("annotation", len(annotations))], [*values, *annotations]
    if values:
        detail = f"{' and '.join(who)} must not set AppArmor profile type to {in_quotes(values)}"
        yield Violation(plural("forbidden AppArmor profile", len(values)), detail)


def _unconfined_annotations(pod: Subject, keys: list[str], *allowed: str) -> list[str]:
    profiles = {key: pod.annotations[key] for key in keys if key in pod.annotations}
    return sorted(
        f"{k}={quoted(v)}" for k, v in profiles.items() if v not in allowed and not v.startswith("localhost/")
    )


def added_capabilities(pod: Subject, allowed: set[str]) -> str | None:
    offence = pod.offence(lambda c: {*dig(c, "securityContext", "capabilities", "add", default=())} - allowed)
    if offence is None:
        return None
    return f"{offence.who} must not include {in_quotes(offence.values)} in securityContext.capabilities.add"


def capabilities(pod: Subject) -> Violations:
    if detail := added_capabilities(pod, _CAPABILITIES):
        yield Violation("non-default capabilities", detail)


def host_namespaces(pod: Subject) -> Violations:
    if shared := [f"{name}=true" for name in ("hostNetwork", "hostPID", "hostIPC") if name in pod.spec]:
        yield Violation("host namespaces", ", ".join(shared))


def host_paths(pod: Subject) -> Violations:
    if names := [volume["name"] for volume in pod.spec.get("volumes", ()) if "hostPath" in volume]:
        yield Violation("hostPath volumes", named("volume", names))


def host_ports(pod: Subject) -> Violations:
    if offence := pod.offence(lambda c: [str(port["hostPort"]) for port in c.get("ports", ()) if "hostPort" in port]):
        ports = f"{plural('hostPort', len(offence.values))} {', '.join(offence.values)}"
        yield Violation("hostPort", f"{offence.who} {uses(offence.containers)} {ports}")


def probe_hosts(pod: Subject) -> Violations:
    def hosts(container: Object) -> list[str]:
        probes = [container.get(f"{kind}Probe", {}) for kind in ("liveness", "readiness", "startup")]
        hooks = [dig(container, "lifecycle", hook, default={}) for hook in ("postStart", "preStop")]
        return [host for h in probes + hooks for action in ("httpGet", "tcpSocket") if (host := dig(h, action, "host"))]

    if pod.minor >= 34 and (offence := pod.offence(hosts)):
        who = named("container", sorted(container["name"] for container in pod.containers if hosts(container)))
        reason = "probe or lifecycle host"
        yield Violation(reason, f"{who} {uses(offence.containers)} {named(reason, offence.values)}")


def privileged(pod: Subject) -> Violations:
    if offence := pod.setting("privileged", allowed=lambda value: not value):
        yield Violation("privileged", f"{offence.who} must not set securityContext.privileged=true")


def proc_mount(pod: Subject) -> Violations:
    if offence := pod.setting("procMount", allowed=lambda value: value == "Default"):
        yield _must_not_set("procMount", "procMount", offence)


def _must_not_set(reason: str, field: str, offence: Offence) -> Violation:
    return Violation(reason, f"{offence.who} must not set securityContext.{field} to {in_quotes(offence.values)}")


def selinux(pod: Subject) -> Violations:
    def bad_options(holder: Object) -> list[tuple[str, str]]:
        options = dig(holder, "securityContext", "seLinuxOptions", default={})
        allowed = [("type", name) for name, minor in _SELINUX_TYPES.items() if minor <= pod.minor]
        return [option for option in options.items() if option[0] != "level" and option not in allowed]

    if offence := pod.offence(bad_options, pod_too=True):
        types = [value for field, value in offence.values if field == "type"]
        parts = [named("type", types)] if types else []
        parts += [f"{field} may not be set" for field in ("user", "role") if field in dict(offence.values)]
        detail = f"{offence.who} set forbidden securityContext.seLinuxOptions: {'; '.join(parts)}"
        yield Violation("seLinuxOptions", detail)


def seccomp(pod: Subject) -> Violations:
    if pod.minor < 19:
        keys = [f"container.seccomp.security.alpha.kubernetes.io/{container['name']}" for container in pod.containers]
        keys.append("seccomp.security.alpha.kubernetes.io/pod")
        if found := _unconfined_annotations(pod, keys, "runtime/default", "docker/default"):
            yield Violation("seccompProfile", f"forbidden {plural('annotation', len(found))} {', '.join(found)}")
    elif offence := pod.setting("seccompProfile", "type", allowed=_CONFINED.__contains__):
        yield _must_not_set("seccompProfile", "seccompProfile.type", offence)


def sysctls(pod: Subject) -> Violations:
    names = [sysctl["name"] for sysctl in dig(pod.spec, "securityContext", "sysctls", default=())]
    if unsafe := [name for name in names if name not in _SYSCTLS or _SYSCTLS[name] > pod.minor]:
        yield Violation("forbidden sysctls", ", ".join(unsafe))


def host_process(pod: Subject) -> Violations:
    if offence := pod.setting("windowsOptions", "hostProcess", allowed=lambda value: not value):
        yield Violation("hostProcess", f"{offence.who} must not set securityContext.windowsOptions.hostProcess=true")


CHECKS = (
    app_armor,
    capabilities,
    host_namespaces,
    host_paths,
    host_ports,
    probe_hosts,
    privileged,
    proc_mount,
    selinux,
    seccomp,
    sysctls,
    host_process,
)
