"""What may change in the spec of a pod that exists. It is very little."""

from minik8s.api.objects import Object, annotations_of, dig
from minik8s.api.pods import MIRROR

from ....registry.invalid import Errors, forbidden, invalid, required
from ...difference import difference
from ...field_rules import LARGEST_INT32, between
from ...rules import each
from ..podspec.annotations import APP_ARMOR
from ..podspec.parts import LASTING, REQUIRED
from ..sameness import same, without

_MUTABLE = ("activeDeadlineSeconds", "tolerations", "schedulingGates")
_ONLY = (
    "pod updates may not change fields other than `spec.containers[*].image`,`spec.initContainers[*].image`,"
    "`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations),"
    "`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)"
)


def validate_annotation_changes(pod: Object, old: Object) -> Errors:
    new, before = annotations_of(pod), annotations_of(old)
    for key in new.keys() | before.keys() if new != before else ():
        if (key == MIRROR or key.startswith(APP_ARMOR)) and new.get(key) != before.get(key):
            what = "mirror pod annotation" if key == MIRROR else "AppArmor annotations"
            yield forbidden(
                f"metadata.annotations[{key}]", f"may not {'remove or update' if key in before else 'add'} {what}"
            )


def validate_spec_changes(spec: Object, old: Object) -> Errors:
    for name in ("containers", "initContainers"):
        if len(spec.get(name) or ()) != len(old.get(name, ())):
            yield forbidden(f"spec.{name}", "pod updates may not add or remove containers")
            return
        for here, container in each(spec, name, "spec"):
            if "image" not in container:
                yield required(f"{here}.image")
    if deadline_errors := list(_validate_deadline(spec.get("activeDeadlineSeconds"), old.get("activeDeadlineSeconds"))):
        yield from deadline_errors
        if "activeDeadlineSeconds" in spec:
            return
    if not _tolerated(old) <= _tolerated(spec):
        yield forbidden("spec.tolerations", "existing toleration can not be modified except its tolerationSeconds")
    old_gates = {gate["name"] for gate in old.get("schedulingGates", ())}
    for here, gate in each(spec, "schedulingGates", "spec"):
        if gate["name"] not in old_gates:
            yield forbidden(f"{here}.name", f"only deletion is allowed, but found new scheduling gate '{gate['name']}'")
    if gated := "schedulingGates" in old:
        yield from _validate_narrowing(spec, old)
    if not same(fixed := _fixed_part(spec, gated), old_fixed := _fixed_part(old, gated)):
        yield forbidden("spec", f"{_ONLY}\n{difference(old_fixed, fixed)}")


def _tolerated(spec: Object) -> set[frozenset[tuple[str, str]]]:
    return {frozenset(without(toleration, "tolerationSeconds").items()) for toleration in spec.get("tolerations", ())}


def _validate_deadline(deadline: int | None, old: int | None) -> Errors:
    path = "spec.activeDeadlineSeconds"
    if deadline is None:
        if old is not None:
            yield invalid(path, None, "must not update from a positive integer to nil value")
    elif not 0 <= deadline <= LARGEST_INT32:
        yield from between(path, deadline, 0, LARGEST_INT32)
    elif old is not None and deadline > old:
        yield invalid(path, deadline, "must be less than or equal to previous value")


def _validate_narrowing(spec: Object, old: Object) -> Errors:
    """While a gate holds a pod back, its choice of nodes can be narrowed."""
    if not old.get("nodeSelector", {}).items() <= (selector := spec.get("nodeSelector", {})).items():
        yield invalid(
            "spec.nodeSelector", selector, "only additions to spec.nodeSelector are allowed (no mutations or deletions)"
        )
    place = ("affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms")
    path, terms, old_terms = ".".join(("spec", *place)), dig(spec, *place, default=[]), dig(old, *place)
    if old_terms and len(terms) != len(old_terms):
        yield invalid(path, terms, "no additions/deletions to non-empty NodeSelectorTerms list are allowed")
    elif old_terms:
        for index, (term, old_term) in enumerate(zip(terms, old_terms, strict=True)):
            extends = old_term and all(term.get(name, [])[: len(kept)] == kept for name, kept in old_term.items())
            if not extends and term != old_term:
                yield invalid(f"{path}[{index}]", term, "only additions are allowed (no mutations or deletions)")


def _fixed_part(spec: Object, gated: bool) -> Object:
    fixed = without(spec, *_MUTABLE)
    for name in fixed.keys() & LASTING:
        fixed[name] = [without(container, "image") for container in fixed[name]]
    if gated:
        fixed = without(fixed, "nodeSelector") | {"affinity": without(fixed.get("affinity", {}), "nodeAffinity")}
    return fixed
