"""ResourceQuota: refuses what would take a namespace over a quota, and charges the rest.

The charge shares the object's commit, and nothing runs in between, so concurrent creates cannot overshoot.
Only the quota controller ever lowers `status.used`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from minik8s.api.objects import Object, dig, key_of, name_of
from minik8s.api.quantity import parse_quantity
from minik8s.api.quota import ZERO, Usage, in_scope, total, usage_of, used_by
from minik8s.api.resources import PODS, RESOURCE_QUOTAS

from ..registry import writes
from ..registry.strategy import VirtualStrategy
from .chain import Attempt, Plugin
from .refusal import refusal

_MUST_SPECIFY = {
    prefix + name: ("limits" if prefix == "limits." else "requests", name)
    for prefix in ("", "requests.", "limits.")
    for name in ("cpu", "memory")
}


class ResourceQuota(Plugin):
    def validate(self, attempt: Attempt) -> None:
        call = attempt.call
        if call.namespace and not call.subresource and not isinstance(call.kind.strategy, VirtualStrategy):
            _enforce(attempt)


class ResourceQuotaOnGrowth(Plugin):
    """The few kinds whose use can grow after they are made."""

    resources = ("pods", "pods/resize", "services", "persistentvolumeclaims", "persistentvolumeclaims/status")
    operations = ("UPDATE",)

    def validate(self, attempt: Attempt) -> None:
        call, new, old = attempt.call, attempt.obj["spec"], (attempt.old or attempt.obj)["spec"]
        # A deadline is the one change to a pod itself that can move it under another quota.
        gets_deadline = "activeDeadlineSeconds" in new and "activeDeadlineSeconds" not in old
        if call.resource != PODS or call.subresource or gets_deadline:
            _enforce(attempt)


def _enforce(attempt: Attempt) -> None:
    call, obj, old = attempt.call, attempt.obj, attempt.old
    quotas = [
        (quota, names)
        for quota in call.registry.views(RESOURCE_QUOTAS, call.namespace)
        if (names := sorted(n for n in quota["status"].get("hard", ()) if used_by(n) == call.kind.collection))
        and in_scope(quota, call.resource, obj)
    ]
    if not quotas:
        return
    for quota, names in quotas:
        if call.resource == PODS and (missing := _unspecified(obj["spec"], names)):
            raise refusal(attempt, f"failed quota: {name_of(quota)}: must specify {missing}")
        if not quota["status"].get("used", {}).keys() >= set(names):
            raise refusal(attempt, f"status unknown for quota: {name_of(quota)}, resources: {','.join(names)}")
    now = call.registry.now()
    usage = usage_of(call.resource, obj, now)
    for quota, names in quotas:
        before = usage_of(call.resource, old, now) if old and in_scope(quota, call.resource, old) else {}
        if requested := _growth(usage, before, names):
            _charge(attempt, quota, requested)


def _unspecified(spec: Object, names: Iterable[str]) -> str:
    """A container that states no amount would escape a quota on CPU or memory."""
    if any(dig(spec, "resources", which) for which in ("requests", "limits")):
        return ""
    containers, missing = (*spec["containers"], *spec.get("initContainers", ())), []
    for name in filter(_MUST_SPECIFY.__contains__, names):
        if silent := sorted(c["name"] for c in containers if dig(c, "resources", *_MUST_SPECIFY[name]) is None):
            missing.append(f"{name} for: {','.join(silent)}")
    return "; ".join(missing)


def _growth(usage: Usage, before: Usage, names: Iterable[str]) -> Usage:
    changes = {name: usage.get(name, ZERO).value - before.get(name, ZERO).value for name in names}
    return {name: usage[name]._replace(value=change) for name, change in changes.items() if change > 0}


def _charge(attempt: Attempt, quota: Object, requested: Usage) -> None:
    hard, used = quota["status"]["hard"], quota["status"]["used"]
    after = total([{name: parse_quantity(used[name]) for name in requested}, requested], requested)
    if exceeded := [name for name, amount in after.items() if amount.value > parse_quantity(hard[name]).value]:

        def listed(amounts: Mapping[str, object]) -> str:
            return ",".join(f"{name}={amounts[name]}" for name in exceeded)

        figures = f"requested: {listed(requested)}, used: {listed(used)}, limited: {listed(hard)}"
        raise refusal(attempt, f"exceeded quota: {name_of(quota)}, {figures}")
    call = replace(attempt.call.about(RESOURCE_QUOTAS, key_of(quota)), subresource="status", manager="kube-apiserver")
    old, charged = call.registry.read(call), call.registry.read(call)
    charged["status"]["used"] |= {name: str(amount) for name, amount in after.items()}
    writes.track(call, charged, old)
    call.registry.save(call, charged)
