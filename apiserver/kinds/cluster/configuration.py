"""ConfigMap and Secret."""

import base64
import json
from collections.abc import Iterator, Mapping

from minik8s.api.objects import Object, annotations_of
from minik8s.api.tokens import ACCOUNT_NAME

from ...registry.columns import AGE, NAME, Column
from ...registry.invalid import Errors, forbidden, invalid, required, too_long
from ...registry.strategy import Strategy, field_at
from ...schema.defaults import default_values, defaults_for
from ..rules import config_key, immutable
from .key_pair import key_pair_warnings

LARGEST_DATA = 1024 * 1024
_JSON_KEYS = {"kubernetes.io/dockercfg": ".dockercfg", "kubernetes.io/dockerconfigjson": ".dockerconfigjson"}

default_values("core.v1.Secret", type="Opaque")


@defaults_for("core.v1.Secret")
def _encode_string_data(secret: Object) -> None:
    """`stringData` is only a way to write `data` without base64. It is never stored."""
    for key, value in secret.pop("stringData", {}).items():
        secret.setdefault("data", {})[key] = base64.b64encode(value.encode()).decode()


def _key_errors(obj: Object, name: str) -> Errors:
    for key in obj.get(name, ()):
        for complaint in config_key(key):
            yield invalid(f"{name}[{key}]", key, complaint)


def _decoded_size(data: Mapping[str, str]) -> int:
    return sum(len(value.rstrip("=")) * 3 // 4 for value in data.values())


def _frozen_errors(obj: Object, old: Object, *names: str) -> Errors:
    for name in ("immutable", *names) if old.get("immutable") else ():
        if obj.get(name) != old.get(name):
            yield forbidden(name, "field is immutable when `immutable` is set")


class ConfigMapStrategy(Strategy):
    serves = ("", "v1", "configmaps")
    finalizers_need_domain = True
    columns = (NAME, Column("Data", lambda obj: len(obj.get("data", ())) + len(obj.get("binaryData", ()))), AGE)

    def validate(self, obj: Object) -> Errors:
        text, binary = obj.get("data", {}), obj.get("binaryData", {})
        yield from _key_errors(obj, "data")
        for key in sorted(text.keys() & binary.keys()):
            yield invalid(f"data[{key}]", key, "duplicate of key present in binaryData")
        yield from _key_errors(obj, "binaryData")
        if sum(len(value.encode()) for value in text.values()) + _decoded_size(binary) > LARGEST_DATA:
            yield too_long("[]", LARGEST_DATA)

    def validate_update(self, obj: Object, old: Object) -> Errors:
        yield from _frozen_errors(obj, old, "data", "binaryData")
        yield from self.validate(obj)


class SecretStrategy(Strategy):
    serves = ("", "v1", "secrets")
    finalizers_need_domain = True
    selectable = {"type": field_at("type")}
    columns = (NAME, Column("Type", field_at("type")), Column("Data", lambda obj: len(obj.get("data", ()))), AGE)

    def validate(self, obj: Object) -> Errors:
        yield from _key_errors(obj, "data")
        if _decoded_size(obj.get("data", {})) > LARGEST_DATA:
            yield too_long("data", LARGEST_DATA)
        yield from _type_errors(obj)

    def validate_update(self, obj: Object, old: Object) -> Errors:
        yield from immutable("type", obj["type"], old["type"])
        yield from _frozen_errors(obj, old, "data")
        yield from self.validate(obj)

    def warnings(self, obj: Object, old: Object | None) -> Iterator[str]:
        if obj["type"] == "kubernetes.io/tls":
            yield from key_pair_warnings(*(base64.b64decode(obj["data"][key]) for key in ("tls.crt", "tls.key")))


def _type_errors(secret: Object) -> Errors:
    """Each built-in type promises certain keys."""
    data = secret.get("data", {})
    match secret["type"]:
        case "kubernetes.io/service-account-token" if not annotations_of(secret).get(ACCOUNT_NAME):
            yield required(f"metadata.annotations[{ACCOUNT_NAME}]")
        case "kubernetes.io/basic-auth" if "username" not in data and "password" not in data:
            yield from (required("data[username]"), required("data[password]"))
        case "kubernetes.io/ssh-auth" if not data.get("ssh-privatekey"):
            yield required("data[ssh-privatekey]")
        case "kubernetes.io/tls":
            yield from (required(f"data[{key}]") for key in ("tls.crt", "tls.key") if key not in data)
        case other if key := _JSON_KEYS.get(other):
            if key not in data:
                yield required(f"data[{key}]")
            elif problem := _not_a_json_object(base64.b64decode(data[key])):
                yield invalid(f"data[{key}]", "<secret contents redacted>", problem)


def _not_a_json_object(content: bytes) -> str | None:
    text = content.decode(errors="replace")
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        if not text[error.pos :].strip():
            return "unexpected end of JSON input"
        return f"invalid character {text[error.pos]!r} looking for beginning of value"
    except (RecursionError, ValueError):
        return "exceeded max depth"
    if isinstance(value, dict | None):
        return None
    found = {list: "array", str: "string", bool: "bool"}.get(type(value), "number")
    return f"json: cannot unmarshal {found} into Go value of type map[string]interface {{}}"
