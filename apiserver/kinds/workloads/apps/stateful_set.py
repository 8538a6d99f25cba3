"""StatefulSet."""

from collections.abc import Iterator

from minik8s.api.names import dns_label
from minik8s.api.objects import Object

from ....registry.columns import AGE, NAME, Column
from ....registry.invalid import Errors, forbidden, invalid
from ....schema.defaults import default_values, defaults_for
from ...rules import each, if_set, one_of
from ...storage.claim_spec import validate_claim_spec
from ..podspec.spec import validate_template
from ..podspec.warnings import claim_warnings
from ..sameness import same, without
from ..workload import (
    Workload,
    container_columns,
    counts,
    is_malformed,
    ready_of_desired,
    validate_lasting,
    validate_replica_status,
    validate_selected_labels,
    validate_selector,
)

default_values(
    "apps.v1.StatefulSetSpec",
    replicas=1,
    podManagementPolicy="OrderedReady",
    revisionHistoryLimit=10,
    persistentVolumeClaimRetentionPolicy={},
)
default_values("apps.v1.StatefulSetPersistentVolumeClaimRetentionPolicy", whenDeleted="Retain", whenScaled="Retain")


@defaults_for("apps.v1.StatefulSetSpec")
def _default_spec(spec: Object) -> None:
    strategy = spec["updateStrategy"]
    if "type" not in strategy:
        strategy["type"] = "RollingUpdate"
        strategy.setdefault("rollingUpdate", {})
    if strategy["type"] == "RollingUpdate" and "rollingUpdate" in strategy:
        strategy["rollingUpdate"].setdefault("partition", 0)
    for claim in spec.get("volumeClaimTemplates", ()):
        claim.update(kind="PersistentVolumeClaim", apiVersion="v1")


_MUTABLE = (
    *("replicas", "ordinals", "template", "updateStrategy", "revisionHistoryLimit"),
    *("persistentVolumeClaimRetentionPolicy", "minReadySeconds"),
)


def _validate_update_strategy(strategy: Object) -> Errors:
    path = "spec.updateStrategy"
    if strategy["type"] == "RollingUpdate":
        yield from counts(strategy.get("rollingUpdate", {}), f"{path}.rollingUpdate", "partition")
    elif strategy["type"] != "OnDelete":
        yield invalid(path, strategy, "must be 'RollingUpdate' or 'OnDelete'")
    elif "rollingUpdate" in strategy:
        yield invalid(
            f"{path}.rollingUpdate", strategy["rollingUpdate"], "only allowed for updateStrategy 'RollingUpdate'"
        )


def _with_claims(spec: Object) -> Object:
    """The template as its pods will have it: with a volume for each claim, in place of any of that name."""
    template, claims = spec["template"], spec.get("volumeClaimTemplates", ())
    names = dict.fromkeys(claim["metadata"].get("name", "") for claim in claims)
    volumes = [{"name": name, "persistentVolumeClaim": {"claimName": name}} for name in names]
    volumes += [volume for volume in template["spec"].get("volumes", ()) if volume["name"] not in names]
    return {
        "metadata": template["metadata"],
        "spec": without(template["spec"], "hostname", "subdomain") | {"volumes": volumes},
    }


def _validate_mutable(spec: Object) -> Errors:
    yield from _validate_update_strategy(spec["updateStrategy"])
    for name, policy in spec["persistentVolumeClaimRetentionPolicy"].items():
        yield from one_of(f"spec.persistentVolumeClaimRetentionPolicy.{name}", policy, ("Retain", "Delete"))
    if spec["podManagementPolicy"] not in ("OrderedReady", "Parallel"):
        yield invalid("spec.podManagementPolicy", spec["podManagementPolicy"], "must be 'OrderedReady' or 'Parallel'")
    yield from counts(spec, "spec", "replicas", "minReadySeconds")
    yield from counts(spec.get("ordinals", {}), "spec.ordinals", "start")
    yield from validate_selector(spec, "statefulset")
    if is_malformed(spec["selector"]):
        yield invalid("spec.selector", spec["selector"], "")
    else:
        yield from validate_selected_labels(spec)
        yield from validate_template(_with_claims(spec), "spec.template")
    yield from validate_lasting(spec["template"]["spec"], "StatefulSet")


class StatefulSetStrategy(Workload):
    serves = ("apps", "v1", "statefulsets")
    name_rule = staticmethod(dns_label)
    columns = (NAME, Column("Ready", ready_of_desired), AGE, *container_columns())

    def drop_gated_fields(self, obj: Object) -> None:
        super().drop_gated_fields(obj)
        obj["spec"]["updateStrategy"].get("rollingUpdate", {}).pop("maxUnavailable", None)

    def validate(self, obj: Object) -> Errors:
        spec = obj["spec"]
        yield from _validate_mutable(spec)
        yield from if_set(dns_label, "spec.serviceName", spec["serviceName"] or None)
        for here, claim in each(spec, "volumeClaimTemplates", "spec"):
            yield from validate_claim_spec(claim["spec"], f"{here}.spec")

    def validate_update(self, obj: Object, old: Object) -> Errors:
        yield from _validate_mutable(obj["spec"])
        if not same(without(obj["spec"], *_MUTABLE), without(old["spec"], *_MUTABLE)):
            *others, last = (f"'{name}'" for name in _MUTABLE)
            yield forbidden(
                "spec",
                f"updates to statefulset spec for fields other than {', '.join(others)} and {last} are forbidden",
            )

    def warnings(self, obj: Object, old: Object | None) -> Iterator[str]:
        yield from super().warnings(obj, old)
        for here, claim in each(obj["spec"], "volumeClaimTemplates", "spec"):
            yield from claim_warnings(claim["spec"], here)
        if obj["spec"]["revisionHistoryLimit"] < 0:
            advice = "a negative value retains all historical revisions; a value >= 0 is recommended"
            yield f"spec.revisionHistoryLimit: {advice}"

    def validate_status(self, obj: Object, old: Object) -> Errors:
        return validate_replica_status(obj["status"], old["status"], "currentReplicas", "updatedReplicas")
