"""Selects objects, and lists them a page at a time."""

import base64
from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import orjson

from minik8s.api.errors import ApiError, bad_request, expired
from minik8s.api.objects import Key, Object
from minik8s.api.selectors import Requirement, Selector, parse_field_selector, parse_label_selector

from ..store.collection import Collection, Record
from ..store.index import Index
from .call import Call
from .kind import Kind

_METADATA_FIELDS = ("metadata.name", "metadata.namespace")
WORTH_AN_INDEX, MOST_INDEXES = 100, 16


class Selection:
    """The objects of one kind that a namespace and two selectors pick."""

    def __init__(self, call: Call, labels: str = "", fields: str = "") -> None:
        self.kind, self.namespace = call.kind, call.namespace
        self.store = call.registry.store
        self.collection = self.store.collection(call.kind.collection)
        try:
            self._labels, self._fields = parse_label_selector(labels), parse_field_selector(fields)
        except ValueError as error:
            raise bad_request(str(error)) from None
        selectable = call.kind.strategy.selectable
        for field, _, _ in self._fields.requirements:
            if field not in _METADATA_FIELDS and field not in selectable:
                only = f'"{field}" is not a known field selector: only "metadata.name", "metadata.namespace"'
                raise bad_request(f"field label not supported: {field}" if selectable else only)
        call.kind.select(field for field, _, _ in self._fields.requirements if field not in _METADATA_FIELDS)
        if call.name:  # the old form of a watch has the name in the path
            self._fields = Selector((Requirement("metadata.name", "In", (call.name,)), *self._fields.requirements))
        self.is_filtered = bool(self._labels.requirements or self._fields.requirements)
        self._prefix = f"{call.namespace}/" if call.namespace else ""

    def matches(self, record: Record) -> bool:
        return record.key.startswith(self._prefix) and (not self.is_filtered or self._is_selected(record))

    def _is_selected(self, record: Record) -> bool:
        labels, fields = self._labels, self._fields
        return (not labels.requirements or labels.matches(record.labels)) and (
            not fields.requirements or fields.matches(self.kind.fields(record))
        )

    def records(self, revision: int, after: str = "") -> Iterator[Record]:
        if revision == self.store.revision and (keys := self._candidates()) is not None:
            found = (self.collection.get(key) for key in sorted(keys) if key > after)
            return filter(self.matches, filter(None, found))
        records = self.collection.records_at(revision, self.namespace, after)
        for requirement in self._labels.requirements:
            records = _having(records, requirement)
        return filter(self.matches, records) if self._fields.requirements else records

    def _candidates(self) -> Set[str] | None:
        """Keys among which all matches are, if a name or an index gives fewer than the namespace has."""
        spans_namespaces = self.kind.resource.namespaced and not self.namespace
        if (name := self._fields.exactly("metadata.name")) and not spans_namespaces:
            return {str(Key(self.namespace, name))}
        if not self.is_filtered or (size := self.collection.count(self.namespace)) < WORTH_AN_INDEX:
            return None
        for is_field, selector in ((True, self._fields), (False, self._labels)):
            for name, operator, values in selector.requirements:
                if operator == "In":
                    index = _index(self.kind, self.collection, name, is_field)
                    keys = index.candidates(values, self.store.committed)
                    return keys if len(keys) < size else None
        return None

    def check_reachable(self, revision: int) -> None:
        if revision > self.store.revision:
            message = f"Timeout: Too large resource version: {revision}, current: {self.store.revision}"
            causes = [{"reason": "ResourceVersionTooLarge", "message": "Too large resource version"}]
            raise ApiError(504, "Timeout", message, {"causes": causes, "retryAfterSeconds": 1})


def _having(records: Iterator[Record], requirement: Requirement) -> Iterator[Record]:
    return (record for record in records if requirement.matches(record.labels))


@lru_cache(maxsize=MOST_INDEXES)
def _index(kind: Kind, collection: Collection, name: str, is_field: bool) -> Index:
    return Index(collection, lambda record: (kind.fields(record) if is_field else record.labels).get(name))


@dataclass(frozen=True)
class Page:
    records: list[Record]
    metadata: Object


def list_page(selection: Selection, *, limit: int = 0, token: str = "", exactly: int | None = None) -> Page:
    """Every page of a list comes from the revision of its first."""
    revision, after = _read_token(token) if token else (exactly or selection.store.revision, "")
    selection.check_reachable(revision)
    if revision < selection.collection.compacted:
        what = "provided continue parameter is too old to display a consistent list result"
        what += ". You can start a new list without the continue parameter"
        raise expired(f"The {what if token else 'resourceVersion for the provided list is too old'}.")
    matching = selection.records(revision, after)
    records = list(islice(matching, limit) if limit > 0 else matching)
    metadata: Object = {"resourceVersion": str(revision)}
    if next(matching, None):
        token_bytes = orjson.dumps({"v": "meta.k8s.io/v1", "rv": revision, "start": records[-1].key})
        metadata["continue"] = base64.urlsafe_b64encode(token_bytes).decode().rstrip("=")
        if not selection.is_filtered:
            metadata["remainingItemCount"] = 1 + len(list(matching))
    return Page(records, metadata)


def _read_token(token: str) -> tuple[int, str]:
    try:
        position = orjson.loads(base64.urlsafe_b64decode(token + "=="))
        return int(position["rv"]), str(position["start"])
    except (ValueError, LookupError, TypeError):
        raise bad_request("invalid continue token: continue key is not valid") from None
