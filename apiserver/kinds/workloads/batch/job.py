"""Job."""

from minik8s.api.conditions import is_true
from minik8s.api.names import dns_label, label_value
from minik8s.api.objects import Object, is_deleting, labels_of
from minik8s.api.selectors import from_label_selector
from minik8s.api.times import age, parse_timestamp

from ....registry.call import Call
from ....registry.columns import AGE, NAME, Column, since
from ....registry.invalid import Errors, invalid, required
from ....registry.strategy import field_at
from ....schema.defaults import default_values, defaults_for
from ...rules import immutable, validate_label_selector
from ..sameness import same, without
from ..workload import SELECTOR, Workload, container_columns, is_malformed, validate_selected_labels
from .job_spec import is_indexed, validate_job_spec
from .job_status import validate_job_status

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


def _generated_labels(job: Object) -> dict[str, str]:
    values = {"job-name": job["metadata"].get("name", ""), "controller-uid": job["metadata"]["uid"]}
    return {prefix + key: value for prefix in ("", "batch.kubernetes.io/") for key, value in values.items()}


def _generate_selector(job: Object) -> None:
    """The Job's UID in its selector keeps it from claiming the pods of any other."""
    labels = job["spec"]["template"]["metadata"].setdefault("labels", {})
    labels.update(_generated_labels(job) | labels)
    selected = job["spec"].setdefault("selector", {}).setdefault("matchLabels", {})
    selected.setdefault("batch.kubernetes.io/controller-uid", job["metadata"]["uid"])


def _validate_generated_selector(job: Object, old: Object | None) -> Errors:
    labels, expected = labels_of(job["spec"]["template"]), _generated_labels(job)
    if old and not expected.keys() <= labels_of(old["spec"]["template"]).keys():
        expected = {key: value for key, value in expected.items() if "/" not in key}
    for key, value in expected.items():
        if key not in labels:
            yield required(f"spec.template.metadata.labels[{key}]", f"must be '{value}'")
        elif labels[key] != value:
            yield invalid(f"spec.template.metadata.labels[{key}]", labels, f"must be '{value}'")
    selector = job["spec"]["selector"]
    if not is_malformed(selector) and not from_label_selector(selector).matches(expected):
        shown = selector | {"matchLabels": dict(sorted(selector.get("matchLabels", {}).items()))}
        yield invalid("spec.selector", shown, "`selector` not auto-generated")


def _validate(job: Object, old: Object | None) -> Errors:
    spec, name = job["spec"], job["metadata"].get("name", "")
    if "selector" in spec and not spec["manualSelector"]:
        yield from _validate_generated_selector(job, old)
    yield from validate_job_spec(spec, "spec")
    if "selector" not in spec:
        yield required("spec.selector")
    yield from validate_label_selector(spec.get("selector"), "spec.selector")
    if not is_malformed(spec.get("selector")):
        yield from validate_selected_labels(spec)
    if is_indexed(spec) and spec.get("completions", 0) > 0 and dns_label(last := f"{name}-{spec['completions'] - 1}"):
        yield invalid("metadata.name", name, f"will not able to create pod with invalid DNS label: {last}")


def _fixed_part(template: Object, has_started: bool) -> Object:
    """Until a suspended Job first starts, a queue may still say where its pods should run."""
    if has_started:
        return template
    spec = without(template["spec"], "nodeSelector", "tolerations", "schedulingGates")
    spec["affinity"] = without(spec.get("affinity", {}), "nodeAffinity")
    return {"metadata": without(template["metadata"], "labels", "annotations"), "spec": spec}


def _validate_changes(spec: Object, old: Object) -> Errors:
    before = old["spec"]
    if not is_indexed(spec):
        yield from immutable("spec.completions", spec.get("completions"), before.get("completions"))
    elif spec.get("completions") not in (None, before.get("completions"), spec["parallelism"]):
        yield invalid("spec.completions", spec["completions"], "can only be modified in tandem with spec.parallelism")
    has_started = not before["suspend"] or "startTime" in old["status"]
    if not same(_fixed_part(spec["template"], has_started), _fixed_part(before["template"], has_started)):
        yield invalid("spec.template", spec["template"], "field is immutable")
    for name in (
        "selector",
        "completionMode",
        "podFailurePolicy",
        "backoffLimitPerIndex",
        "managedBy",
        "successPolicy",
    ):
        yield from immutable(f"spec.{name}", spec.get(name), before.get(name))


def _status_shown(job: Object) -> str:
    if outcome := next((name for name in ("Complete", "Failed") if is_true(job, name)), None):
        return outcome
    if is_deleting(job):
        return "Terminating"
    return next(
        (name for name in ("Suspended", "FailureTarget", "SuccessCriteriaMet") if is_true(job, name)), "Running"
    )


def _completions(job: Object) -> str:
    spec, succeeded = job["spec"], job["status"].get("succeeded", 0)
    if "completions" in spec:
        return f"{succeeded}/{spec['completions']}"
    return f"{succeeded}/1 of {spec['parallelism']}" if spec["parallelism"] > 1 else f"{succeeded}/1"


def _duration(job: Object) -> str:
    started, completed = job["status"].get("startTime"), job["status"].get("completionTime")
    if started and completed:
        return age(parse_timestamp(completed) - parse_timestamp(started))
    return since(started) if started else ""


class JobStrategy(Workload):
    serves = ("batch", "v1", "jobs")
    default_propagation = "Orphan"
    default_propagation_warning = (
        "child pods are preserved by default when jobs are deleted; set propagationPolicy=Background to remove them "
        "or set propagationPolicy=Orphan to suppress this warning"
    )
    selectable = {"status.successful": field_at("status", "succeeded", default="0")}
    columns = (
        NAME,
        Column("Status", _status_shown),
        Column("Completions", _completions),
        Column("Duration", _duration),
        AGE,
        *container_columns(),
        SELECTOR,
    )

    def prepare_create(self, call: Call, obj: Object) -> None:
        super().prepare_create(call, obj)
        if not obj["spec"]["manualSelector"]:
            _generate_selector(obj)
            if not label_value(call.name):  # one complaint about a long name is enough
                _share_template_labels(obj)

    def validate(self, obj: Object) -> Errors:
        return _validate(obj, None)

    def validate_update(self, obj: Object, old: Object) -> Errors:
        yield from _validate(obj, old)
        yield from _validate_changes(obj["spec"], old)

    def validate_status(self, obj: Object, old: Object) -> Errors:
        return validate_job_status(obj, old)
