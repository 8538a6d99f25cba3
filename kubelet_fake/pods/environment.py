"""A container's variables."""

import re
from collections.abc import Callable, Mapping

from minik8s.api.objects import Object, name_of, namespace_of
from minik8s.api.resources import CONFIG_MAPS, SECRETS
from minik8s.api.services import API_SERVICE
from minik8s.runtime.informer import Cache, by_namespace

from ..nodes.machine import Machine
from ..volumes.downward import field_value, resource_value
from ..volumes.references import Reader, missing

LARGEST_VALUE = 128 * 1024
_REFERENCE = re.compile(r"\$\$|\$\(([^)]{0,512})\)")


class ConfigError(Exception):
    """Keeps a container waiting, as CreateContainerConfigError."""


def expand(text: str, env: Mapping[str, str]) -> str:
    """Replaces `$(NAME)`, if there is such a variable. `$$` is a plain dollar sign."""
    grown = 0

    def value(match: re.Match[str]) -> str:
        nonlocal grown
        replacement = "$" if match[1] is None else env.get(match[1], match[0])
        if (grown := grown + max(len(replacement) - len(match[0]), 0)) > LARGEST_VALUE:
            raise ConfigError("argument list too long")
        return replacement

    return _REFERENCE.sub(value, text) if "$" in text else text


class ServiceVariables:
    """Those of the Services that exist when a container starts. They are worked out once for each namespace."""

    def __init__(self, services: Cache) -> None:
        self._services = services
        self._known: dict[str, dict[str, str]] = {}
        services.subscribe(lambda _old, _new: self._known.clear())

    def of(self, pod: Object) -> Mapping[str, str]:
        namespace = namespace_of(pod) if pod["spec"].get("enableServiceLinks", True) else ""
        if namespace not in self._known and not self._services.find(by_namespace, namespace):
            namespace = ""  # or a namespace that came and went would stay here
        if namespace not in self._known:
            services = filter(None, (self._services.get(API_SERVICE), *self._services.find(by_namespace, namespace)))
            self._known[namespace] = {k: v for service in services for k, v in variables_of(service).items()}
        return self._known[namespace]


def variables_of(service: Object) -> dict[str, str]:
    def spelt(name: str) -> str:
        return name.upper().replace("-", "_")

    address, ports = service["spec"].get("clusterIP"), service["spec"].get("ports")
    if address in (None, "None") or not ports:
        return {}
    prefix = spelt(name_of(service))
    env = {f"{prefix}_SERVICE_HOST": address, f"{prefix}_SERVICE_PORT": str(ports[0]["port"])}
    for port in ports:
        number, protocol = str(port["port"]), port.get("protocol", "TCP")
        url, link = f"{protocol.lower()}://{address}:{number}", f"{prefix}_PORT_{number}_{protocol}"
        if "name" in port:
            env[f"{prefix}_SERVICE_PORT_{spelt(port['name'])}"] = number
        env.setdefault(f"{prefix}_PORT", url)
        env |= {link: url, f"{link}_PROTO": protocol.lower(), f"{link}_PORT": number, f"{link}_ADDR": address}
    return env


async def environment_of(
    pod: Object,
    container: Object,
    services: Mapping[str, str],
    reader: Reader,
    machine: Machine,
    pod_ip: str,
    complain: Callable[[str], None],
) -> dict[str, str]:
    """Each later source overrides the earlier ones. What is required and missing goes to `complain`."""
    env = dict(services)
    for source in container.get("envFrom", ()):
        resource, wanted = (
            (SECRETS, source["secretRef"]) if "secretRef" in source else (CONFIG_MAPS, source["configMapRef"])
        )
        data = await reader.data(resource, wanted.get("name", ""), binary=False)
        if data is None and not wanted.get("optional"):
            complain(missing(resource, wanted.get("name", "")))
        env |= {source.get("prefix", "") + key: _text(value) for key, value in (data or {}).items()}
    for variable in container.get("env", ()):
        name, source = variable["name"], variable.get("valueFrom", {})
        if "fieldRef" in source:
            env[name] = field_value(pod, source["fieldRef"]["fieldPath"], machine.address, pod_ip)
        elif "resourceFieldRef" in source:
            env[name] = resource_value(pod, source["resourceFieldRef"], machine, container["name"])
        elif wanted := source.get("secretKeyRef") or source.get("configMapKeyRef"):
            resource, holder, key = (
                SECRETS if "secretKeyRef" in source else CONFIG_MAPS,
                wanted.get("name", ""),
                wanted["key"],
            )
            data = await reader.data(resource, holder, binary=False)
            if data and key in data:
                env[name] = _text(data[key])
            elif not wanted.get("optional"):
                no_key = f"couldn't find key {key} in {resource.kind} {namespace_of(pod)}/{holder}"
                complain(missing(resource, holder) if data is None else no_key)
        else:
            env[name] = expand(variable.get("value", ""), env)
    return env


def _text(value: bytes) -> str:
    return value.decode(errors="surrogateescape")
