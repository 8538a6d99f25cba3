"""What depends on the pod's operating system."""

import re

from minik8s.api.names import dns_subdomain
from minik8s.api.objects import Object, dig

from ....registry.invalid import Errors, forbidden, invalid
from ...rules import if_set, must_be_one_of
from .parts import each_container

_LINUX_ONLY_IN_SPEC = ("hostUsers", "hostPID", "hostIPC", "shareProcessNamespace")
_ANY_OS = ("windowsOptions", "runAsNonRoot")
_NETBIOS_NAME = r'[^\\/:*?"<>|.][^\\/:*?"<>|]{0,14}'
_DNS_LABEL = "[a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?"


def validate_os(spec: Object, path: str) -> Errors:
    name = spec["os"]["name"]
    yield from must_be_one_of(f"{path}.os" if name else f"{path}.os.name", name, ("linux", "windows"))
    for here, holder in [(path, spec), *each_container(spec, path)]:
        for field in holder.get("securityContext", ()):
            if name == "linux" and field == "windowsOptions":
                yield forbidden(f"{here}.securityContext.{field}", "windows options cannot be set for a linux pod")
            elif name == "windows" and field not in _ANY_OS:
                yield forbidden(f"{here}.securityContext.{field}", "cannot be set for a windows pod")
    for field in _LINUX_ONLY_IN_SPEC if name == "windows" else ():
        if field in spec:
            yield forbidden(f"{path}.{field}", "cannot be set for a windows pod")


def validate_windows_options(options: Object, path: str) -> Errors:
    yield from if_set(dns_subdomain, f"{path}.gmsaCredentialSpecName", options.get("gmsaCredentialSpecName"))
    if (credentials := options.get("gmsaCredentialSpec")) == "":
        yield invalid(f"{path}.gmsaCredentialSpec", "", "gmsaCredentialSpec cannot be an empty string")
    elif credentials and len(credentials) > 64 * 1024:
        yield invalid(f"{path}.gmsaCredentialSpec", credentials, "gmsaCredentialSpec size must be under 64 KiB")
    yield from if_set(_user_name, f"{path}.runAsUserName", options.get("runAsUserName"))


def _user_name(text: str) -> tuple[str, ...]:
    """`user` or `domain\\user`."""
    *domains, user = text.split("\\")
    if not text:
        return ("runAsUserName cannot be an empty string",)
    if re.search("[\0-\x1f\x7f]", text):
        return ("runAsUserName cannot contain control characters",)
    if len(domains) > 1:
        return ("runAsUserName cannot contain more than one backslash",)
    faults = {
        "Domain length must be under 256 characters": any(len(domain) >= 256 for domain in domains),
        "Domain doesn't match the NetBios nor the DNS format": any(
            not re.fullmatch(rf"{_NETBIOS_NAME}|{_DNS_LABEL}(?:\.{_DNS_LABEL})*", domain[:300]) for domain in domains
        ),
        "User cannot be empty": not user,
        "User length must not be longer than 104 characters": len(user) > 104,
        "User cannot contain only periods or spaces": user and not user.strip(". "),
        'User cannot contain the following characters: "/\\:;|=,+*?<>@[]': re.search(r'["/\\:;|=,+*?<>@\[\]]', user),
    }
    return tuple(f"runAsUserName's {fault}" for fault, found in faults.items() if found)


def validate_host_processes(spec: Object, path: str) -> Errors:
    """A Windows pod runs all its containers as processes of the host, or none."""
    for_pod = dig(spec, "securityContext", "windowsOptions", "hostProcess")
    on_host = []
    for here, container in each_container(spec, path):
        own = dig(container, "securityContext", "windowsOptions", "hostProcess")
        if None not in (for_pod, own) and for_pod != own:
            detail = f"pod hostProcess value must be identical if both are specified, was {str(for_pod).lower()}"
            yield invalid(f"{here}.securityContext.windowsOptions.hostProcess", own, detail)
        on_host.append(for_pod if own is None else own)
    if any(on_host):
        if not all(on_host):
            detail = "If pod contains any hostProcess containers then all containers must be HostProcess containers"
            yield invalid(path, "", detail)
        if "hostNetwork" not in spec:
            detail = "hostNetwork must be true if pod contains any hostProcess containers"
            yield invalid(f"{path}.hostNetwork", False, detail)
