"""What a plugin is."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from .cache import Cluster
from .node_info import NodeInfo
from .pod_info import PodInfo

BEST_SCORE = 100


class Change(Enum):
    """What can happen in a cluster that may let a waiting pod in."""

    NODE = auto()
    POD_CAME = auto()
    POD_LEFT = auto()
    """A pod that is relabelled or resized leaves and comes."""
    STORAGE = auto()
    NAMESPACE = auto()


class Refusal(NamedTuple):
    """Why a pod cannot go on a node."""

    reasons: tuple[str, ...]
    resolvable: bool = False
    """Whether taking pods off the node might help."""


def refusal(reason: str, *, resolvable: bool = False) -> Refusal:
    return Refusal((reason,), resolvable)


class UnschedulableError(Exception):
    """A plugin can tell that the pod fits nowhere without looking at any node."""


Check = Callable[[NodeInfo], Refusal | None]
Scores = Sequence[float]


@dataclass(frozen=True)
class Plugin:
    """Each hook is called once per attempt, and returns None if it has nothing to say about the pod."""

    name: str
    narrow: Callable[[PodInfo], Collection[str] | None] | None = None
    """Names the only nodes worth trying."""
    filter: Callable[[PodInfo, Cluster], Check | None] | None = None
    """Prepares the check that each node must pass. The check must allow for `NodeInfo.supposed`."""
    retry_on: tuple[Change, ...] = ()
    """What may change the filter's mind, besides a change to a node or to the pod itself."""
    score: Callable[[PodInfo, Cluster, Sequence[NodeInfo]], Scores | None] | None = None
    """Rates each node that passed, from 0 to BEST_SCORE."""
    weight: int = 1


def scaled(values: Scores, lowest: float = 0) -> Scores | None:
    """Stretches values so that `lowest` scores nothing and the highest scores best."""
    span = max(values) - lowest
    return [BEST_SCORE * (value - lowest) // span for value in values] if span else None
