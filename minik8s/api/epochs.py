"""Epochs. Each restore of a snapshot begins one, and all that a component knew of the one before is void.

A component names its epoch in every request. The API server refuses a request from any other, so nothing
that was decided before a restore can be written after it. Other clients name none, and are never refused.
"""

from .errors import ApiError

HEADER = "minik8s-epoch"
FIRST = "0"
"""The epoch of a cluster that was never restored."""
PATTERN = "^[0-9a-f]{1,32}$"
_REASON = "EpochEnded"


def epoch_ended(current: str) -> ApiError:
    return ApiError(409, _REASON, "the cluster was restored from a snapshot", {"name": current})


def epoch_in(error: ApiError) -> str | None:
    """The current epoch, if that is what the error tells."""
    return error.details["name"] if error.reason == _REASON and error.details else None
