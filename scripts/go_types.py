"""Reads struct definitions out of a Go program.

A Go binary describes its types to its own garbage collector and to `reflect`. Those records hold what
OpenAPI leaves out: which fields are pointers, which are omitted when empty, and their protobuf numbers.
The layouts are those of Go's internal/abi package, for 64-bit little-endian ELF files.
"""

import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

_SCALARS = {1: "bool", 2: "int64", 5: "int32", 6: "int64", 10: "int32", 11: "int64", 14: "float64", 24: "string"}
_BYTE, _MAP, _POINTER, _SLICE, _STRUCT = 8, 21, 22, 23, 25


class GoField(NamedTuple):
    name: str
    type: str
    """A scalar, `bytes` or a struct's OpenAPI name, behind any of `*`, `[]` and `{}` (a map)."""
    tags: dict[str, str]


class GoProgram:
    def __init__(self, path: Path) -> None:
        self._bytes = path.read_bytes()
        sections = self._sections()
        prefix = ".data.rel.ro" if ".data.rel.ro.typelink" in sections else ""  # position-independent builds
        self._base, self._offset, _ = sections[prefix or ".rodata"]
        _, start, size = sections[f"{prefix}.typelink"]
        self._structs: dict[str, int] = {}
        for offset in struct.unpack_from(f"<{size // 4}i", self._bytes, start):
            if self._kind(pointer := self._base + offset) == _POINTER:
                self._spell(self._read("Q", pointer + 48))

    def fields(self, name: str) -> Iterator[GoField]:
        address = self._structs[name]
        first, count = self._read("Q", address + 56), self._read("Q", address + 64)
        for field in range(first, first + 24 * count, 24):
            field_name, tag = self._name(self._read("Q", field))
            tags = dict(re.findall(r'(\w+):"([^"]*)"', tag))
            yield GoField(field_name, self._spell(self._read("Q", field + 8)), tags)

    def _sections(self) -> dict[str, tuple[int, int, int]]:
        """The address, file offset and size of each."""
        (table,) = struct.unpack_from("<Q", self._bytes, 40)
        count, names_index = struct.unpack_from("<HH", self._bytes, 60)
        headers = [struct.unpack_from("<IIQQQQ", self._bytes, table + 64 * i) for i in range(count)]
        starts = [headers[names_index][4] + header[0] for header in headers]
        names = [self._bytes[start : self._bytes.index(0, start)].decode() for start in starts]
        return {name: header[3:] for name, header in zip(names, headers, strict=True)}

    def _read(self, layout: str, address: int) -> Any:
        return struct.unpack_from(f"<{layout}", self._bytes, address - self._base + self._offset)[0]

    def _kind(self, address: int) -> int:
        return int(self._read("B", address + 23) & 31)

    def _text(self, address: int) -> tuple[str, int]:
        """A string behind its length, and the address after it."""
        length = shift = 0
        while (byte := self._read("B", address)) & 128:
            length, shift, address = length | (byte & 127) << shift, shift + 7, address + 1
        length |= byte << shift
        return self._read(f"{length}s", address + 1).decode(), address + 1 + length

    def _name(self, address: int) -> tuple[str, str]:
        name, end = self._text(address + 1)
        return name, self._text(end)[0] if self._read("B", address) & 2 else ""

    def _spell(self, address: int) -> str:
        kind = self._kind(address)
        if kind in (_POINTER, _SLICE, _MAP):
            element = self._read("Q", address + (56 if kind == _MAP else 48))
            if kind == _SLICE and self._kind(element) == _BYTE:
                return "bytes"
            if self._kind(element) == kind and kind != _SLICE:  # no API type is like this, and some never end
                return "?"
            return {_POINTER: "*", _SLICE: "[]", _MAP: "{}"}[kind] + self._spell(element)
        if kind != _STRUCT or not self._read("B", address + 20) & 1:
            return _SCALARS.get(kind, "?")
        host, *folders = self._name(self._base + self._read("i", address + 80))[0].split("/")
        type_name = self._name(self._base + self._read("i", address + 40))[0].rpartition(".")[2]
        name = ".".join([*reversed(host.split(".")), *folders, type_name])
        self._structs[name] = address
        return name
