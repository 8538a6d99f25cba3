"""The indexes of an Indexed Job: on its pods, and as lists such as `0-3,7`."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import groupby

COMPLETION_INDEX = "batch.kubernetes.io/job-completion-index"
FAILURE_COUNT = "batch.kubernetes.io/job-index-failure-count"
IGNORED_FAILURE_COUNT = "batch.kubernetes.io/job-index-ignored-failure-count"


def parse_ranges(text: str, completions: int) -> list[range]:
    """Leaves out what lies beyond `completions`, which may have been lowered."""
    ends = [(first, last or first) for first, _, last in (part.partition("-") for part in text.split(","))]
    return [range(int(a), min(int(b) + 1, completions)) for a, b in ends if a.isdecimal() and b.isdecimal()]


def parse_indexes(text: str, completions: int) -> set[int]:
    return {index for indexes in parse_ranges(text, completions) for index in indexes}


def format_indexes(indexes: Iterable[int]) -> str:
    """Three or more in a row become a range."""
    parts = []
    for _, neighbours in groupby(enumerate(sorted(indexes)), key=lambda pair: pair[1] - pair[0]):
        run = [str(index) for _, index in neighbours]
        parts += [f"{run[0]}-{run[-1]}"] if len(run) > 2 else run
    return ",".join(parts)


def count_within(indexes: Iterable[int], ranges: Iterable[range]) -> int:
    ordered = sorted(indexes)
    return sum(bisect_left(ordered, span.stop) - bisect_left(ordered, span.start) for span in ranges if span)
