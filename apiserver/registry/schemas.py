"""What a request body must look like."""

from abc import ABC, abstractmethod
from functools import cached_property

from minik8s.api.objects import Object

from ..schema.decoder import decode, zero_value
from ..schema.openapi import add_definitions
from ..schema.shape import Shape, shape_of
from ..schema.table import type_of_kind


class Schema(ABC):
    """Inside the server an object has no apiVersion and no kind: its Schema knows them."""

    type_name: str | None = None
    """The built-in type. Without one there is no protobuf, and no strategic merge."""

    def __init__(self, group: str, version: str, kind: str) -> None:
        self.group, self.version, self.kind = group, version, kind
        self.api_version = f"{group}/{version}" if group else version
        self.header: Object = {"kind": kind, "apiVersion": self.api_version}

    @property
    @abstractmethod
    def shape(self) -> Shape: ...

    @property
    @abstractmethod
    def zero(self) -> Object:
        """The object before anyone has set a field. Never change it."""

    @abstractmethod
    def decode(self, value: Object) -> tuple[Object, list[str]]:
        """A canonical copy with its defaults, and the paths of unknown fields. Raises DecodeError."""

    @abstractmethod
    def describe(self, definitions: Object) -> str:
        """Adds its OpenAPI definition, and those that it refers to. Returns the name of its own."""


class BuiltinSchema(Schema):
    type_name: str

    def __init__(self, group: str, version: str, kind: str) -> None:
        super().__init__(group, version, kind)
        self.type_name = type_of_kind(group, version, kind) or ""

    @cached_property
    def shape(self) -> Shape:
        return shape_of(self.type_name)

    @cached_property
    def zero(self) -> Object:
        return zero_value(self.type_name)

    def decode(self, value: Object) -> tuple[Object, list[str]]:
        obj, unknown = decode(self.type_name, value)
        obj.pop("kind", None)
        obj.pop("apiVersion", None)
        return obj, unknown

    def describe(self, definitions: Object) -> str:
        return add_definitions(self.type_name, definitions)
