"""How values are spelled in the cells of `kubectl get`."""

from collections.abc import Mapping, Sequence

NONE, UNSET, UNKNOWN = "<none>", "<unset>", "<unknown>"
FEW = 3


def pairs(labels: Mapping[str, str] | None) -> str:
    return ",".join(f"{key}={value}" for key, value in sorted((labels or {}).items())) or NONE


def first_few(values: Sequence[str], empty: str, count: int = 0) -> str:
    """`count` says how many there are, if `values` are only the first of them."""
    left_out = (count or len(values)) - FEW
    return ",".join(values[:FEW]) + (f" + {left_out} more..." if left_out > 0 else "") or empty
