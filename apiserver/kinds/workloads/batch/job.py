"""Job."""

from minik8s.api.objects import Object

from ....registry.call import Call
from ....registry.strategy import field_at
from ....schema.defaults import default_values, defaults_for
from ..workload import Workload

default_values("batch.v1.PodFailurePolicyOnPodConditionsPattern", status="True")


@defaults_for("batch.v1.Job")
def _default_job(job: Object) -> None:
    spec = job["spec"]
    if "parallelism" not in spec:
        spec["parallelism"] = 1
        spec.setdefault("completions", 1)
    spec.setdefault("backoffLimit", 2**31 - 1 if "backoffLimitPerIndex" in spec else 6)
    spec.setdefault("manualSelector", False)
    spec.setdefault("completionMode", "NonIndexed")
    spec.setdefault("suspend", False)
    spec.setdefault("podReplacementPolicy", "Failed" if "podFailurePolicy" in spec else "TerminatingOrFailed")
    _share_template_labels(job)


def _share_template_labels(job: Object) -> None:
    """A Job without labels has its template's: the same map, so that it gets the generated ones too."""
    if labels := job["spec"]["template"]["metadata"].get("labels"):
        job["metadata"].setdefault("labels", labels)


def _generate_selector(job: Object) -> None:
    """The Job's UID in its selector keeps it from claiming the pods of any other."""
    spec, name, uid = job["spec"], job["metadata"].get("name", ""), job["metadata"]["uid"]
    labels = spec["template"]["metadata"].setdefault("labels", {})
    for prefix in ("", "batch.kubernetes.io/"):
        labels.setdefault(f"{prefix}job-name", name)
        labels.setdefault(f"{prefix}controller-uid", uid)
    spec.setdefault("selector", {}).setdefault("matchLabels", {}).setdefault("batch.kubernetes.io/controller-uid", uid)


class JobStrategy(Workload):
    serves = ("batch", "v1", "jobs")
    finalizers_need_domain = True
    default_propagation = "Orphan"
    selectable = {"status.successful": field_at("status", "succeeded", default="0")}

    def prepare_create(self, call: Call, obj: Object) -> None:
        super().prepare_create(call, obj)
        if not obj["spec"]["manualSelector"]:
            _generate_selector(obj)
            _share_template_labels(obj)
