"""What the kinds that hold a pod template have in common."""

import re
from collections.abc import Callable, Iterator

from minik8s.api.names import dns_label
from minik8s.api.objects import Object, dig, labels_of, name_of
from minik8s.api.selectors import format_label_selector, from_label_selector

from ...registry.call import Call
from ...registry.columns import Column
from ...registry.invalid import Errors, forbidden, invalid, required
from ...registry.strategy import Strategy
from ..cells import NONE
from ..rules import non_negative, one_of, validate_label_selector
from .podspec.gates import drop_gated_fields
from .podspec.spec import validate_template
from .podspec.warnings import pod_warnings
from .sameness import same

TEMPLATE = ("spec", "template")
_NOT_A_PERCENTAGE = (
    "a valid percent string must be a numeric string followed by an ending '%' "
    "(e.g. '1%',  or '93%', regex used for validation is '[0-9]+%')"
)


class Workload(Strategy):
    has_generation = finalizers_need_domain = True
    template_path: tuple[str, ...] = TEMPLATE
    names_pods = True
    """Whether its name becomes part of its pods' host names."""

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

    def spec_changed(self, obj: Object, old: Object) -> bool:
        return self._body_changed(obj, old)

    def _body_changed(self, obj: Object, old: Object) -> bool:
        """The body is the spec or, in a PodTemplate, the template."""
        body = self.template_path[0]
        return not same(obj[body], old[body])

    def warnings(self, obj: Object, old: Object | None) -> Iterator[str]:
        if old is None and self.names_pods:
            yield from hostname_warnings(obj, "Pod names and hostnames")
        if (template := self.template(obj)) and (old is None or self._body_changed(obj, old)):
            yield from pod_warnings(template, ".".join(self.template_path) + ".")


def hostname_warnings(obj: Object, use: str) -> Iterator[str]:
    if complaints := dns_label(name_of(obj)):
        advice = f"a DNS label is recommended: [{' '.join(complaints)}]"
        yield f"metadata.name: this is used in {use}, which can result in surprising behavior; {advice}"


def counts(holder: Object, path: str, *names: str) -> Errors:
    for name in names:
        if holder.get(name, 0) < 0:
            yield from non_negative(f"{path}.{name}", holder[name])


def validate_count_or_percentage(path: str, value: int | str, *, capped: bool = True) -> Errors:
    if isinstance(value, int):
        yield from non_negative(path, value)
    elif not re.fullmatch("[0-9]+%", value):
        yield invalid(path, value, _NOT_A_PERCENTAGE)
    elif capped and (len(value.lstrip("0")) > 4 or int(value.lstrip("0")[:-1] or 0) > 100):
        yield invalid(path, value, "must not be greater than 100%")


def is_zero(value: int | str) -> bool:
    """A malformed percentage counts as zero too."""
    return not value if isinstance(value, int) else not re.fullmatch(r"0*[1-9][0-9]*%|[-+]?0*[1-9][0-9]*", value)


def validate_selected_labels(spec: Object, path: str = "spec") -> Errors:
    labels = spec["template"]["metadata"].get("labels")
    if not from_label_selector(spec.get("selector")).matches(labels_of(spec["template"])):
        shown = labels and dict(sorted(labels.items()))
        yield invalid(f"{path}.template.metadata.labels", shown, "`selector` does not match template `labels`")


def validate_selector(spec: Object, kind: str) -> Errors:
    if spec["selector"] is None:
        yield required("spec.selector")
    elif not spec["selector"]:
        yield invalid("spec.selector", {}, f"empty selector is invalid for {kind}")
    yield from validate_label_selector(spec["selector"], "spec.selector")


def is_malformed(selector: Object | None) -> bool:
    return any(validate_label_selector(selector, ""))


def validate_lasting_template(template: Object, kind: str) -> Errors:
    """The template of pods that are meant to run for good."""
    yield from validate_template(template, "spec.template")
    yield from validate_lasting(template["spec"], kind)


def validate_lasting(spec: Object, kind: str) -> Errors:
    yield from one_of("spec.template.spec.restartPolicy", spec["restartPolicy"], ("Always",))
    if "activeDeadlineSeconds" in spec:
        yield forbidden("spec.template.spec.activeDeadlineSeconds", f"activeDeadlineSeconds in {kind} is not Supported")


def validate_replica_status(status: Object, old: Object, *parts: str) -> Errors:
    """`parts` are the counts, beyond the ready and the available, of some of the replicas."""
    parts = (*parts, "readyReplicas", "availableReplicas")
    yield from counts(status, "status", "replicas", "observedGeneration", "unavailableReplicas", *parts)
    for name in parts:
        if status.get(name, 0) > status.get("replicas", 0):
            yield invalid(f"status.{name}", status.get(name, 0), "cannot be greater than status.replicas")
    if (available := status.get("availableReplicas", 0)) > status.get("readyReplicas", 0):
        yield invalid("status.availableReplicas", available, "cannot be greater than readyReplicas")
    yield from validate_collision_count(status, old)


def validate_collision_count(status: Object, old: Object) -> Errors:
    yield from counts(status, "status", "collisionCount")
    if "collisionCount" in old and status.get("collisionCount", -1) < old["collisionCount"]:
        yield invalid("status.collisionCount", status.get("collisionCount", 0), "cannot be decremented")


def count_at(*path: str) -> Callable[[Object], int]:
    return lambda obj: dig(obj, *path, default=0)


def ready_of_desired(obj: Object) -> str:
    return f"{obj['status'].get('readyReplicas', 0)}/{obj['spec']['replicas']}"


def container_columns(template_path: tuple[str, ...] = TEMPLATE, priority: int = 1) -> tuple[Column, Column]:
    def listing(field: str) -> Callable[[Object], str]:
        return lambda obj: ",".join(
            c.get(field, "") for c in dig(obj, *template_path, "spec", "containers", default=())
        )

    names = Column("Containers", listing("name"), priority=priority)
    return names, Column("Images", listing("image"), priority=priority)


SELECTOR = Column("Selector", lambda obj: format_label_selector(obj["spec"].get("selector")) or NONE, priority=1)
