"""Delete, for every kind. An object goes at once, unless a grace period or a finalizer holds it."""

from dataclasses import dataclass
from typing import NamedTuple

from minik8s.api.errors import conflict
from minik8s.api.objects import Object, finalizers_of, is_deleting
from minik8s.api.times import parse_timestamp, timestamp

from ..admission.chain import Attempt
from ..store.collection import Record
from .call import Call
from .invalid import Errors, invalid, refuse_if_invalid, unsupported
from .metadata import FOREGROUND, ORPHAN

_FINALIZERS = {"Foreground": FOREGROUND, "Background": None, "Orphan": ORPHAN}
_LONGEST_GRACE = 100 * 365 * 86400


@dataclass(frozen=True)
class DeleteOptions:
    grace_period: int | None = None
    propagation: str | None = None
    uid: str | None = None
    resource_version: str | None = None
    dry_run: bool = False

    @classmethod
    def of(cls, options: Object) -> "DeleteOptions":
        """From a decoded DeleteOptions object."""
        refuse_if_invalid("meta.k8s.io", "DeleteOptions", "", _option_errors(options))
        propagation = options.get("propagationPolicy")
        if "orphanDependents" in options:
            propagation = "Orphan" if options["orphanDependents"] else "Background"
        uid, version = (options.get("preconditions", {}).get(name) for name in ("uid", "resourceVersion"))
        grace = options.get("gracePeriodSeconds")
        return cls(1 if grace and grace < 0 else grace, propagation, uid, version, "dryRun" in options)


def _option_errors(options: Object) -> Errors:
    if (policy := options.get("propagationPolicy")) is not None:
        if "orphanDependents" in options:
            yield invalid("propagationPolicy", policy, "orphanDependents and deletionPropagation cannot be both set")
        if policy not in _FINALIZERS:
            yield unsupported("propagationPolicy", policy, [*_FINALIZERS, "nil"])
    if set(options.get("dryRun", ())) - {"All"}:
        yield unsupported("dryRun", options["dryRun"], ["All"])


class Deletion(NamedTuple):
    record: Record
    gone: bool


def delete(call: Call, options: DeleteOptions) -> Deletion:
    registry, strategy = call.registry, call.kind.strategy
    registry.admission.admit(Attempt(call, "DELETE", {}, None))
    record = registry.record(call)
    old, obj = call.kind.read(record), call.kind.read(record)
    _check_preconditions(call, old["metadata"], options)
    registry.admission.validate(Attempt(call, "DELETE", {}, old))
    metadata, now = obj["metadata"], registry.now()
    if options.propagation is None and strategy.default_propagation_warning:
        call.warn(strategy.default_propagation_warning)

    if not is_deleting(old):
        grace = strategy.grace_period(obj, options.grace_period)
        _set_deadline(metadata, now, grace or 0)
        if metadata.get("generation"):
            metadata["generation"] += 1
        strategy.prepare_delete(call, obj)
    elif remaining := metadata.get("deletionGracePeriodSeconds"):
        # A second request can only shorten the wait.
        if (grace := options.grace_period) is None or grace >= remaining:
            return Deletion(record, gone=False)
        asked_at = parse_timestamp(metadata["deletionTimestamp"]) - min(remaining, _LONGEST_GRACE)
        _set_deadline(metadata, asked_at, grace)
        if asked_at + grace < now:
            metadata.update(deletionTimestamp=timestamp(now), deletionGracePeriodSeconds=min(grace, 1))
    else:
        grace = None
    _set_propagation(obj, options.propagation, strategy.default_propagation)

    if metadata.get("deletionGracePeriodSeconds") or strategy.is_held(obj):
        if obj != old:
            record = registry.save(call, obj)
            strategy.stored(call, obj, old)
        return Deletion(record, gone=False)
    return Deletion(remove(call, old if grace is None else obj), gone=True)


def remove(call: Call, obj: Object) -> Record:
    record = call.registry.save(call, obj, deleted=True)
    call.kind.strategy.removed(call, obj)
    return record


def _check_preconditions(call: Call, metadata: Object, options: DeleteOptions) -> None:
    for label, wanted, actual, hint in (
        ("UID", options.uid, metadata["uid"], "deleted and then recreated"),
        ("ResourceVersion", options.resource_version, metadata["resourceVersion"], "modified"),
    ):
        if wanted not in (None, actual):
            mismatch = f"the {label} in the precondition ({wanted}) does not match the {label} in record ({actual})"
            named_by_kind = call.resource._replace(plural=call.resource.kind)
            raise conflict(named_by_kind, call.name, f"{mismatch}. The object might have been {hint}")


def _set_deadline(metadata: Object, asked_at: float, grace: int) -> None:
    """The deletionTimestamp is not when deletion was asked for, but when the grace period ends."""
    metadata["deletionTimestamp"] = timestamp(asked_at + min(grace, _LONGEST_GRACE))
    metadata["deletionGracePeriodSeconds"] = grace


def _set_propagation(obj: Object, policy: str | None, default: str | None) -> None:
    """The policy reaches the garbage collector as a finalizer. One that is already there beats the default."""
    finalizers = finalizers_of(obj)
    if default is None or (policy is None and (ORPHAN in finalizers or FOREGROUND in finalizers)):
        return
    wanted = _FINALIZERS[policy or default]
    kept = [name for name in finalizers if name == wanted or name not in (ORPHAN, FOREGROUND)]
    obj["metadata"]["finalizers"] = [*kept, wanted] if wanted and wanted not in kept else kept
    if not obj["metadata"]["finalizers"]:
        del obj["metadata"]["finalizers"]
