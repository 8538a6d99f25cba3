"""Runs a lab's checks, and scores them."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from minik8s.api.errors import ApiError, UnreachableError
from minik8s.api.objects import uid_of
from minik8s.api.resources import PODS
from minik8s.cluster.components import APISERVER
from minik8s.cluster.home import ClusterError

from .bench import Bench
from .expectations import UnmetError
from .format import Check, Lab, Probe
from .probes import observe

_POLL, _TO_START = 0.05, 2
_COMPONENTS = {"apiserver", "etcd", "scheduler", "controller-manager"}


class Patience(NamedTuple):
    """Seconds to wait for a check that fails."""

    quiet: float
    """While nothing changes."""
    longest: float


BRIEFLY = Patience(1, 8)
UNTIL_DONE = Patience(90, 120)


class Result(NamedTuple):
    check: Check
    passed: bool
    saw: str


class Grade(NamedTuple):
    results: list[Result]

    @property
    def solved(self) -> bool:
        return all(result.passed for result in self.results)

    @property
    def score(self) -> float:
        """From 0 to 1. An untouched lab gets nothing for its guards."""
        earned = sum(r.check.points for r in self.results if r.passed and not r.check.guard)
        lost = sum(r.check.points for r in self.results if not r.passed and r.check.guard)
        return max(earned - lost, 0) / sum(r.check.points for r in self.results if not r.check.guard)

    def __str__(self) -> str:
        return "\n".join(f"  {'pass' if r.passed else 'FAIL'}  {r.check.name}\n        {r.saw}" for r in self.results)


def grade(bench: Bench, lab: Lab, patience: Patience = BRIEFLY) -> Grade:
    """A fault of the lab or of the cluster's processes is a ClusterError, never a failed check."""
    if broken := _COMPONENTS & set(lab.monopolises):  # one that was just mended takes a while to start
        patience = patience._replace(quiet=patience.quiet + _TO_START)
    return _settled(bench, lab.checks, bool(broken & {"apiserver", "etcd"}), patience)


def wait_for(bench: Bench, probes: Sequence[Probe]) -> None:
    check = Check.model_construct(name="wait", probes=list(probes))
    (result,) = _settled(bench, [check], True, UNTIL_DONE, confirm=False).results
    if not result.passed:
        raise ClusterError(f"it waited in vain, and last saw: {result.saw}")


def _settled(bench: Bench, checks: list[Check], may_be_down: bool, patience: Patience, confirm: bool = True) -> Grade:
    """A pass counts once no pod changed while the checks ran, so that one does not catch a passing moment."""
    started = changed = time.monotonic()
    last: object = None
    while True:
        pods = _pods(bench) if confirm else None
        result = Grade([_run(bench, check, may_be_down) for check in checks])
        if result.solved and (not confirm or pods == _pods(bench)):
            return result
        if (state := (pods, [its.passed for its in result.results])) != last:
            last, changed = state, time.monotonic()
        elif result.solved:
            return result
        now = time.monotonic()
        if now - changed >= patience.quiet or now - started >= patience.longest:
            return result
        time.sleep(_POLL + (now - started) / 10)


def _pods(bench: Bench) -> list[tuple[str, str]] | None:
    try:
        return [(uid_of(pod), pod["metadata"]["resourceVersion"]) for pod in bench.reader.all(PODS, bench.namespace)]
    except UnreachableError:
        return None


def _run(bench: Bench, check: Check, may_be_down: bool) -> Result:
    try:
        return Result(check, True, "\n        ".join(dict.fromkeys(observe(bench, probe) for probe in check.probes)))
    except UnmetError as unmet:
        return Result(check, False, str(unmet))
    except UnreachableError:
        if may_be_down and not bench.admin.is_healthy(APISERVER):
            return Result(check, False, "the API server does not answer")
        raise
    except (ApiError, ClusterError) as error:
        raise ClusterError(f'the check "{check.name}" could not be run: {error}') from error
    except Exception as error:
        raise ClusterError(f'the check "{check.name}" could not be run: {error!r}') from error
