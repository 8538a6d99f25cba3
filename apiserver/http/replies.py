"""Turns results into the form that the Accept header asks for: objects, a Table, or metadata alone."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import orjson

from minik8s.api.errors import ApiError, bad_request
from minik8s.api.objects import Object

from ..codec.yaml_reply import dump_yaml
from ..registry.kind import Kind
from ..store.collection import Record, to_json
from .request import Request


class Reply(NamedTuple):
    code: int
    body: bytes
    content_type: bytes = b"application/json"


class Wish(NamedTuple):
    """What a client accepts."""

    yaml: bool = False
    form: str = ""
    api_version: str = ""


@lru_cache(maxsize=64)
def negotiate(accept: str) -> Wish:
    for offer in (accept or "*/*").split(","):
        media_type, *options = (part.strip() for part in offer.split(";"))
        parameters = {name: value for name, _, value in (option.partition("=") for option in options)}
        form, api_version = parameters.get("as", ""), f"{parameters.get('g')}/{parameters.get('v')}"
        known = form in ("Table", "PartialObjectMetadata", "PartialObjectMetadataList")
        if media_type in ("application/json", "application/yaml", "application/*", "*/*") and (
            not form or (known and api_version in ("meta.k8s.io/v1", "meta.k8s.io/v1beta1"))
        ):
            return Wish(media_type == "application/yaml", form, api_version)
    raise ApiError(
        406, "NotAcceptable", "only the following media types are accepted: application/json, application/yaml", {}
    )


class Renderer:
    __slots__ = ("_include", "_kind", "_pretty", "_wish")

    def __init__(self, request: Request, kind: Kind) -> None:
        self._kind, self._wish = kind, negotiate(request.header(b"accept"))
        self._include = request.query.get("includeObject") or "Metadata"
        if self._include not in ("None", "Metadata", "Object") and self._wish.form == "Table":
            raise bad_request(f'includeObject: Invalid value: "{self._include}": must be Metadata, Object or None')
        by_hand = request.headers.get(b"user-agent", b"").startswith((b"curl", b"Wget", b"Mozilla"))
        self._pretty = request.flag("pretty") if "pretty" in request.query else by_hand

    def reply(self, code: int, json_text: bytes) -> Reply:
        if self._wish.yaml:
            return Reply(code, dump_yaml(json_text), b"application/yaml")
        if self._pretty:
            json_text = orjson.dumps(orjson.loads(json_text), option=orjson.OPT_INDENT_2)
        return Reply(code, json_text if json_text.endswith(b"\n") else json_text + b"\n")

    @property
    def opening(self) -> bytes:
        """If `one` only puts something in place of a record's first brace, that. Otherwise nothing."""
        return b"" if self._wish.form or self._kind.conversion else self._kind.opening

    def one(self, record: Record, *, with_columns: bool = True) -> bytes:
        if not self._wish.form:
            return self._kind.encode(record)
        if self._wish.form == "Table":
            return self._table([record], {"resourceVersion": str(record.revision)}, with_columns)
        return orjson.dumps(self._partial(record.object()["metadata"]))

    def many(self, records: Sequence[Record], metadata: Object) -> bytes:
        kind = self._kind
        if self._wish.form == "Table":
            return self._table(records, metadata, with_columns=True, ending=b"\n")
        if self._wish.form:
            items = [to_json(self._partial(record.object()["metadata"])) for record in records]
            return _with_list(orjson.dumps(self._meta("PartialObjectMetadataList", metadata)), b"items", items, b"\n")
        if not kind.schema.type_name:
            metadata = {"continue": ""} | metadata
        head = orjson.dumps({"kind": kind.list_kind, "apiVersion": kind.schema.api_version, "metadata": metadata})
        if kind.schema.type_name and not kind.conversion:
            encoded = [record.data for record in records]
        else:  # only the items of custom resources repeat their kind
            encoded = [kind.encode(record, header=not kind.schema.type_name) for record in records]
        return _with_list(head, b"items", encoded, b"\n")

    def bookmark(self, metadata: Object) -> bytes:
        if self._wish.form == "Table":
            return self._table([], metadata, with_columns=False)
        if self._wish.form:
            return orjson.dumps(self._partial(metadata))
        return orjson.dumps(self._kind.schema.header | self._kind.schema.zero | {"metadata": metadata})

    def _meta(self, kind: str, metadata: Object) -> Object:
        return {"kind": kind, "apiVersion": self._wish.api_version, "metadata": metadata}

    def _partial(self, metadata: Object) -> Object:
        return self._meta("PartialObjectMetadata", metadata)

    def _table(self, records: Sequence[Record], metadata: Object, with_columns: bool, ending: bytes = b"") -> bytes:
        columns = self._kind.strategy.columns
        cells = [column.cell for column in columns]
        # Encoded row by row, so that a long table never holds all its objects at once.
        rows = [
            to_json({"cells": [cell(obj) for cell in cells], "object": self._included(obj)})
            for obj in map(self._kind.read, records)
        ]
        definitions = [column.definition() for column in columns] if with_columns else None
        head = orjson.dumps(self._meta("Table", metadata) | {"columnDefinitions": definitions})
        return _with_list(head, b"rows", rows, ending)

    def _included(self, obj: Object) -> Object | None:
        if self._include == "Metadata":
            return self._partial(obj["metadata"])
        return self._kind.schema.header | obj if self._include == "Object" else None


def _with_list(obj: bytes, name: bytes, items: list[bytes], ending: bytes) -> bytes:
    """Adds a field to an encoded object. The items are copied once, as they may come to megabytes."""
    parts = items or [b""]
    parts[0] = b'%s,"%s":[%s' % (obj[:-1], name, parts[0])
    parts[-1] += b"]}" + ending
    return b",".join(parts)
