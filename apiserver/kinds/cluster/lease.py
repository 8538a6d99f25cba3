"""Lease."""

from minik8s.api.objects import Object

from ...registry.call import Call
from ...registry.columns import AGE, NAME, Column
from ...registry.invalid import Errors, invalid
from ...registry.strategy import Strategy, field_at
from ..rules import non_negative


class LeaseStrategy(Strategy):
    serves = ("coordination.k8s.io", "v1", "leases")
    update_can_create = update_needs_version = True
    columns = (NAME, Column("Holder", field_at("spec", "holderIdentity")), AGE)

    def prepare_create(self, call: Call, obj: Object) -> None:
        """Coordinated leader election is behind a feature gate."""
        obj["spec"].pop("strategy", None)
        obj["spec"].pop("preferredHolder", None)

    def prepare_update(self, call: Call, obj: Object, old: Object) -> None:
        self.prepare_create(call, obj)

    def validate(self, obj: Object) -> Errors:
        if (duration := obj["spec"].get("leaseDurationSeconds", 1)) <= 0:
            yield invalid("spec.leaseDurationSeconds", duration, "must be greater than 0")
        yield from non_negative("spec.leaseTransitions", obj["spec"].get("leaseTransitions"))
