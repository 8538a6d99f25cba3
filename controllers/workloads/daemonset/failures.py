"""A kubelet that rejects a daemon will reject the next too, so each failed pod stays twice as long as the last."""

from collections import OrderedDict
from typing import NamedTuple

from minik8s.api.objects import Object, labels_of, uid_of
from minik8s.api.pods import node_of
from minik8s.runtime.clock import Clock

from ..history import REVISION_LABEL

FIRST_DELAY, LONGEST_DELAY = 1, 900
REMEMBERED_FOR = 2 * LONGEST_DELAY


class _Failure(NamedTuple):
    pod_uid: str
    seen: float
    delay: float


class Failures:
    """Those of one DaemonSet: the latest for each node and revision, oldest first."""

    def __init__(self) -> None:
        self._latest: OrderedDict[tuple[str, str | None], _Failure] = OrderedDict()

    def wait(self, pod: Object, clock: Clock) -> float:
        """Real seconds until this failed pod may be replaced."""
        self._forget_old(clock)
        where = node_of(pod), labels_of(pod).get(REVISION_LABEL)
        last = self._latest.get(where)
        if last is None or last.pod_uid != uid_of(pod):
            delay = min(max(2 * last.delay, FIRST_DELAY), LONGEST_DELAY) if last else 0
            last = self._latest[where] = _Failure(uid_of(pod), clock.now(), delay)
            self._latest.move_to_end(where)
        return clock.remaining(last.seen, last.delay)

    def _forget_old(self, clock: Clock) -> None:
        while self._latest and clock.remaining(next(iter(self._latest.values())).seen, REMEMBERED_FOR) <= 0:
            self._latest.popitem(last=False)
