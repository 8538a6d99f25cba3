"""A definition's life: it is established once its names are free, and goes once its last object has."""

from dataclasses import replace

from minik8s.api.conditions import conditions_of, is_true, with_condition
from minik8s.api.objects import Key, Object, finalizers_of, is_deleting, name_of
from minik8s.api.resources import CUSTOM_RESOURCE_DEFINITIONS, Resource

from ..registry.call import Call
from ..registry.deletion import DeleteOptions, delete, remove

CLEANUP = "customresourcecleanup.apiextensions.k8s.io"
APPROVAL = "api-approved.kubernetes.io"


def is_protected(group: str) -> bool:
    return f".{group}".endswith((".k8s.io", ".kubernetes.io"))


def set_condition(call: Call, definition: Object, type_: str, holds: bool, reason: str, message: str) -> None:
    condition = {"type": type_, "status": str(holds), "reason": reason, "message": message}
    conditions = with_condition(conditions_of(definition), condition, call.registry.now())
    definition["status"] = definition["status"] | {"conditions": conditions}


def settle_names(call: Call, group: str) -> None:
    """Gives each definition of a group the names that it asks for, unless another one has them."""
    siblings = [r.key for r in call.registry.collection(call.resource).records() if r.key.partition(".")[2] == group]
    for key in siblings:
        one = replace(call, name=key)
        view = call.registry.record(one).view
        if view["status"]["acceptedNames"] != view["spec"]["names"] or not is_true(view, "Established"):
            others = [call.registry.record(replace(call, name=other)).view for other in siblings if other != key]
            _settle(one, [other["status"]["acceptedNames"] for other in others])


def _settle(call: Call, taken: list[Object]) -> None:
    definition = call.registry.read(call)
    before, wanted = definition["status"], definition["spec"]["names"]
    resources = {
        name for names in taken for name in (names["plural"], names.get("singular"), *names.get("shortNames", ()))
    }
    kinds = {names.get(field) for names in taken for field in ("kind", "listKind")}
    accepted, clash = dict(wanted), None
    for field in ("plural", "singular", "shortNames", "kind", "listKind"):
        names = wanted.get(field, []) if field == "shortNames" else [wanted[field]]
        if used := [name for name in names if name in (kinds if field in ("kind", "listKind") else resources)]:
            clash = f"{field[0].upper()}{field[1:]}Conflict", f'"{used[0]}" is already in use'
            del accepted[field]
            accepted |= {field: before["acceptedNames"][field]} if field in before["acceptedNames"] else {}
    definition["status"] = before | {"acceptedNames": accepted}
    if is_protected(definition["spec"]["group"]):
        approval = definition["metadata"]["annotations"][APPROVAL]
        approved = not approval.startswith("unapproved")
        outcome = (
            ("ApprovedAnnotation", f"approved in {approval}")
            if approved
            else ("UnapprovedAnnotation", f'not approved: "{approval}"')
        )
        set_condition(call, definition, "KubernetesAPIApprovalPolicyConformant", approved, *outcome)
    set_condition(call, definition, "NamesAccepted", not clash, *(clash or ("NoConflicts", "no conflicts found")))
    if not clash:
        set_condition(
            call, definition, "Established", True, "InitialNamesAccepted", "the initial names have been accepted"
        )
    elif not is_true(definition, "Established"):
        set_condition(call, definition, "Established", False, "NotAccepted", "not all names are accepted")
    if definition["status"] != before:
        call.registry.save(call, definition)


def delete_objects(call: Call, definition: Object) -> None:
    """Asks for the deletion of every object of a definition. Those with finalizers will take their time."""
    spec = definition["spec"]
    if keys := [record.key for record in call.registry.store.collection(name_of(definition)).records()]:
        storage = next(version["name"] for version in spec["versions"] if version["storage"])
        resource = Resource(spec["group"], storage, spec["names"]["plural"], spec["names"]["kind"])
        for namespace, _, name in (key.rpartition("/") for key in keys):
            delete(call.about(resource, Key(namespace, name)), DeleteOptions())
    release_if_empty(call)


def release_if_empty(call: Call) -> None:
    view = call.registry.view(CUSTOM_RESOURCE_DEFINITIONS, call.key)
    if (
        view
        and is_deleting(view)
        and CLEANUP in finalizers_of(view)
        and not len(call.registry.store.collection(call.name))
    ):
        definition = call.registry.read(call)
        definition["metadata"]["finalizers"].remove(CLEANUP)
        set_condition(call, definition, "Terminating", False, "InstanceDeletionCompleted", "removed all instances")
        if finalizers_of(definition):
            call.registry.save(call, definition)
        else:
            del definition["metadata"]["finalizers"]
            remove(call, definition)
