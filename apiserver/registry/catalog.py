"""All the kinds that are served: the built-in ones, and those that objects in the store define."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from minik8s.api.resources import Resource

from ..schema.table import read_table
from .kind import Kind
from .schemas import BuiltinSchema
from .strategy import Strategy

Kinds = Mapping[tuple[str, str, str], Kind]
"""By group, version and plural, in the order of discovery."""


class Catalog:
    def __init__(self, strategies: Iterable[type[Strategy]], custom: Callable[[], Kinds]) -> None:
        """`custom` gives the custom kinds: the same mapping for as long as they do not change."""
        self.custom = custom
        known = {strategy.serves: strategy for strategy in strategies}
        self._builtin: dict[tuple[str, str, str], Kind] = {}
        for entry in read_table("resources"):
            group, version, _ = served = entry["group"], entry["version"], entry["resource"]
            schema = BuiltinSchema(group, version, entry["responseKind"]["kind"])
            self._builtin[served] = Kind(entry, schema, known.get(served, Strategy)())

    def add(self, kind: Kind) -> None:
        """A kind that in a real cluster another server would add."""
        self._builtin[kind.resource[:3]] = kind

    def find(self, group: str, version: str, plural: str) -> Kind | None:
        kind = self._builtin.get((group, version, plural)) or self.custom().get((group, version, plural))
        return kind if kind and kind.served else None

    def __getitem__(self, resource: Resource) -> Kind:
        return self._builtin.get(resource[:3]) or self.custom()[resource[:3]]

    def __iter__(self) -> Iterator[Kind]:
        yield from self._builtin.values()
        yield from (kind for served, kind in self.custom().items() if kind.served and served not in self._builtin)
