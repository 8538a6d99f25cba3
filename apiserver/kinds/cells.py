"""How values are spelled in the cells of `kubectl get`."""

from collections.abc import Mapping, Sequence

NONE, UNSET, UNKNOWN = "<none>", "<unset>", "<unknown>"


def pairs(labels: Mapping[str, str] | None) -> str:
    return ",".join(f"{key}={value}" for key, value in sorted((labels or {}).items())) or NONE


def first_few(values: Sequence[str], empty: str, most: int = 3) -> str:
    more = f" + {len(values) - most} more..." if len(values) > most else ""
    return ",".join(values[:most]) + more or empty
