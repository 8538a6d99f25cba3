"""Which standard a namespace's labels ask for, and whether a pod meets it."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from minik8s.api.objects import Object

from ...registry.invalid import Errors, invalid
from . import baseline, restricted
from .subject import Subject, Violation

PREFIX = "pod-security.kubernetes.io/"
LEVELS = ("privileged", "baseline", "restricted")
LATEST = 34
_VERSION = re.compile(r"latest|v1\.(0|[1-9][0-9]{0,17})")


class Standard(NamedTuple):
    level: str = "privileged"
    version: str = "latest"

    def __str__(self) -> str:
        return f"{self.level}:{self.version}"

    def violations(self, pod: Object) -> list[Violation]:
        if self.level == "privileged":
            return []
        subject = Subject(pod, LATEST if self.version == "latest" else int(self.version.removeprefix("v1.")))
        stricter = [row for row in restricted.CHECKS if self.level == "restricted" and row[1] <= subject.minor]
        replaced = [old for _, _, old in stricter]
        checks = [*(check for check in baseline.CHECKS if check not in replaced), *(check for check, _, _ in stricter)]
        return [violation for check in checks for violation in check(subject)]


def names_a_level(labels: Mapping[str, str]) -> bool:
    return f"{PREFIX}enforce" in labels or f"{PREFIX}warn" in labels


def enforced(labels: Mapping[str, str]) -> Standard:
    return _standard(labels, "enforce", Standard())


def warned_of(labels: Mapping[str, str]) -> Standard:
    """Without a level of its own it follows `enforce`, so that a Deployment's author hears that its pods will fail."""
    return _standard(labels, "warn", Standard() if f"{PREFIX}warn" in labels else enforced(labels))


def _standard(labels: Mapping[str, str], mode: str, default: Standard) -> Standard:
    """A label that cannot be read means the strictest."""
    level, version = labels.get(PREFIX + mode, default.level), labels.get(f"{PREFIX}{mode}-version", default.version)
    return Standard(level if level in LEVELS else "restricted", version if _VERSION.fullmatch(version) else "latest")


def label_errors(labels: Mapping[str, str]) -> Errors:
    for mode in ("enforce", "audit", "warn"):
        if (level := labels.get(key := PREFIX + mode, "privileged")) not in LEVELS:
            yield invalid(f"metadata.labels[{key}]", level, f"must be one of {', '.join(LEVELS)}")
        if not _VERSION.fullmatch(version := labels.get(key := f"{key}-version", "latest")):
            yield invalid(f"metadata.labels[{key}]", version, 'must be "latest" or "v1.x"')
