"""The annotations of a pod that Kubernetes itself reads."""

import re
from collections.abc import Mapping

import orjson

from minik8s.api.objects import Object, dig
from minik8s.api.pods import DELETION_COST, MIRROR

from ....registry.invalid import Errors, forbidden, invalid
from ....schema.decoder import DecodeError, decode
from ...field_rules import LARGEST_INT32, descending
from ...scheduling_rules import validate_tolerations
from .parts import containers_of, each_container

APP_ARMOR = "container.apparmor.security.beta.kubernetes.io/"
POD_SECCOMP = "seccomp.security.alpha.kubernetes.io/pod"
CONTAINER_SECCOMP = "container.seccomp.security.alpha.kubernetes.io/"
_TOLERATIONS = "scheduler.alpha.kubernetes.io/tolerations"
_PROFILE_TYPES = {"runtime/default": "RuntimeDefault", "docker/default": "RuntimeDefault", "unconfined": "Unconfined"}


def profile_named(text: str) -> Object | None:
    """The seccomp or AppArmor profile that an annotation stands for."""
    if text.startswith("localhost/"):
        return {"type": "Localhost", "localhostProfile": text.removeprefix("localhost/")}
    return {"type": _PROFILE_TYPES[text]} if text in _PROFILE_TYPES else None


def validate_pod_annotations(annotations: Mapping[str, str], path: str, spec: Object, spec_path: str) -> Errors:
    container_names = {container["name"] for container in containers_of(spec)}
    for key, value in annotations.items():
        if key == MIRROR and "nodeName" not in spec:
            yield invalid(f"{path}[{key}]", value, "must set spec.nodeName if mirror pod annotation is set")
        elif key == DELETION_COST and not _is_int32(value):
            yield invalid(f"{path}[{key}]", value, "must be a 32bit integer")
        elif key == _TOLERATIONS and value:
            yield from _validate_tolerations(value, path)
        elif key == POD_SECCOMP or key.startswith(CONTAINER_SECCOMP):
            if value.startswith("localhost/"):
                yield from descending(f"{path}.{key}", value.removeprefix("localhost/"))
            elif value not in _PROFILE_TYPES:
                yield invalid(f"{path}.{key}", value, "must be a valid seccomp profile")
        elif key.startswith(APP_ARMOR):
            yield from _validate_app_armor(key.removeprefix(APP_ARMOR), value, f"{path}[{key}]", container_names)
    if any(key.startswith((APP_ARMOR, CONTAINER_SECCOMP, POD_SECCOMP)) for key in annotations):
        yield from _validate_agreement(annotations, spec, spec_path)


def _is_int32(text: str) -> bool:
    return (
        bool(re.fullmatch("0|[1-9][0-9]{0,9}|-[0-9]{1,10}", text)) and -LARGEST_INT32 - 1 <= int(text) <= LARGEST_INT32
    )


def _validate_tolerations(text: str, path: str) -> Errors:
    try:
        spec, _ = decode("core.v1.PodSpec", {"tolerations": orjson.loads(text)})
    except (ValueError, DecodeError) as error:
        yield invalid(path, _TOLERATIONS, str(error))
    else:
        yield from validate_tolerations(spec.get("tolerations", ()), f"{path}.{_TOLERATIONS}")


def _validate_app_armor(container_name: str, value: str, path: str, known: set[str]) -> Errors:
    if container_name not in known:
        yield invalid(path, container_name, "container not found")
    if value and (value == "docker/default" or not profile_named(value)):
        yield invalid(path, value, f'invalid AppArmor profile name: "{value}"')


def _validate_agreement(annotations: Mapping[str, str], spec: Object, path: str) -> Errors:
    """Where a profile is given both by the old annotation and by the field, they must be the same."""
    yield from _validate_same(annotations.get(POD_SECCOMP), spec, path, "seccomp")
    for here, container in each_container(spec, path):
        yield from _validate_same(annotations.get(CONTAINER_SECCOMP + container["name"]), container, here, "seccomp")
        if dig(spec, "os", "name") != "windows":
            holder = container if dig(container, "securityContext", "appArmorProfile") else spec
            yield from _validate_same(annotations.get(APP_ARMOR + container["name"]), holder, here, "appArmor")


def _validate_same(annotation: str | None, holder: Object, path: str, what: str) -> Errors:
    profile = dig(holder, "securityContext", f"{what}Profile")
    if annotation is None or profile is None or profile["type"] not in ("Localhost", *_PROFILE_TYPES.values()):
        return
    named, path = profile_named(annotation) or {}, f"{path}.securityContext.{what}Profile"
    if named.get("type") != profile["type"]:
        yield forbidden(f"{path}.type", f"{what.lower()} type in annotation and field must match")
    elif profile["type"] == "Localhost" and named != profile:
        yield forbidden(f"{path}.localhostProfile", f"{what.lower()} profile in annotation and field must match")
