"""Finds the objects that have some value, such as a label's, without looking at the others."""

from collections.abc import Callable, Iterable

from .collection import Collection, Record


class Index:
    """It costs a write nothing: when it is asked, it catches up with history."""

    def __init__(self, collection: Collection, value_of: Callable[[Record], str | None]) -> None:
        self._collection, self._value_of = collection, value_of
        self._keys: dict[str | None, set[str]] = {}
        self._revision = -1

    def candidates(self, values: Iterable[str], committed: int) -> set[str]:
        """The keys that have one of the values, and those with a change that may yet be taken back."""
        self._catch_up(committed)
        unsure = {change.record.key for change in self._collection.changes_after(committed)}
        return unsure.union(*(self._keys.get(value, ()) for value in set(values)))

    def _catch_up(self, committed: int) -> None:
        collection = self._collection
        if self._revision < collection.compacted:
            self._keys = {}
            for record in collection.records_at(committed):
                self._add(record)
        else:
            for change in collection.changes_after(self._revision):
                if change.revision > committed:
                    break
                if change.previous:
                    self._remove(change.previous)
                if not change.deleted:
                    self._add(change.record)
        self._revision = committed

    def _add(self, record: Record) -> None:
        if (value := self._value_of(record)) is not None:
            self._keys.setdefault(value, set()).add(record.key)

    def _remove(self, record: Record) -> None:
        if (value := self._value_of(record)) is not None:
            self._keys[value].remove(record.key)
            if not self._keys[value]:
                del self._keys[value]
