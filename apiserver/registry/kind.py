"""A resource that the server serves, with all that the generic path needs to know of it."""

import sys
from collections.abc import Iterable, Mapping
from functools import cached_property

import orjson

from minik8s.api.objects import Object
from minik8s.api.resources import Resource

from ..fields.sets import Fields
from ..store.collection import Record, to_json
from .schemas import Schema
from .strategy import ConvertedStrategy, Strategy
from .subresources import Facet, Scale, Status, Subresource, Whole


class Kind:
    def __init__(
        self, discovery: Object, schema: Schema, strategy: Strategy, *, list_kind: str = "", served: bool = True
    ) -> None:
        """`discovery` is its entry in aggregated discovery, with its group and version added."""
        self.discovery, self.schema, self.strategy = discovery, schema, strategy
        names = discovery["group"], discovery["version"], discovery["resource"], schema.kind
        self.resource = Resource(*names, namespaced=discovery["scope"] == "Namespaced")
        self.served = served
        """A custom version that is not served still has objects to clean up."""
        self.list_kind = list_kind or f"{schema.kind}List"
        self.verbs = {"": discovery["verbs"]} | {
            s["subresource"]: s["verbs"] for s in discovery.get("subresources", ())
        }
        self.has_status = "status" in self.verbs
        self.conversion = strategy if isinstance(strategy, ConvertedStrategy) else None
        self.collection = str(self.conversion.stored_as if self.conversion else self.resource)
        """The name under which the store keeps its objects."""
        self.selected: list[str] = []
        """Replaced when it grows, which outdates what records remember."""
        self.opening = orjson.dumps(schema.header)[:-1] + b","
        """How its objects begin in JSON: a brace, the kind and the version."""

    @cached_property
    def subresources(self) -> Mapping[str, Subresource]:
        """Under the empty name is the object itself."""
        usual: dict[str, Facet] = {"": Whole(), "status": Status(), "scale": Scale()}
        return {
            name: handler for name, handler in {**usual, **self.strategy.subresources}.items() if name in self.verbs
        }

    def ignored_fields(self, subresource: str) -> Fields:
        """What a write there cannot change, and so cannot come to own."""
        facet = self.subresources[subresource]
        return facet.ignored(self) if isinstance(facet, Facet) else {}

    def read(self, record: Record) -> Object:
        """A copy that the caller may change."""
        return self.conversion.from_storage(record.object()) if self.conversion else record.object()

    def encode(self, record: Record, *, header: bool = True) -> bytes:
        data = to_json(self.read(record)) if self.conversion else record.data
        return self.opening + data[1:] if header else data

    def select(self, paths: Iterable[str]) -> None:
        """Notes the fields that a selector names. Records remember those alone."""
        if new := [path for path in paths if path not in self.selected]:
            self.selected = [*self.selected, *dict.fromkeys(new)]

    def fields(self, record: Record, obj: Object | None = None) -> Mapping[str, str]:
        """What field selectors see of a record. A caller that has its object spares the parsing."""
        if record.fields is None or record.fields[0] is not self.selected:
            namespace, _, name = record.key.rpartition("/")
            fields = {"metadata.name": name, "metadata.namespace": namespace}
            for path in self.selected:
                obj = obj or self.read(record)
                fields[path] = sys.intern(self.strategy.selectable[path](obj))
            record.fields = self.selected, fields
        return record.fields[1]
