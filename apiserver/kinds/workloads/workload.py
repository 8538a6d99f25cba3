"""What the kinds that hold a pod template have in common."""

from minik8s.api.objects import Object, dig

from ...registry.call import Call
from ...registry.strategy import Strategy
from .podspec.gates import drop_gated_fields


class Workload(Strategy):
    has_generation = True
    template_path: tuple[str, ...] = ("spec", "template")

    def template(self, obj: Object) -> Object | None:
        template: Object | None = dig(obj, *self.template_path)
        return template

    def drop_gated_fields(self, obj: Object) -> None:
        if template := self.template(obj):
            drop_gated_fields(template["spec"])

    def prepare_create(self, call: Call, obj: Object) -> None:
        self.drop_gated_fields(obj)

    def prepare_update(self, call: Call, obj: Object, old: Object) -> None:
        self.drop_gated_fields(obj)
