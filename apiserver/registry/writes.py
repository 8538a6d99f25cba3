"""Create and update, for every kind: admit, prepare, validate, admit again, store."""

from collections.abc import Iterable
from itertools import chain

from minik8s.api.errors import ApiError, already_exists, bad_request, conflict
from minik8s.api.names import path_segment
from minik8s.api.objects import Object, clone, finalizers_of, is_deleting, random_suffix

from ..admission.chain import Attempt
from ..fields.managers import Manager, record_update, same_but_for_times
from ..store.collection import Record
from .call import Call
from .deletion import remove
from .invalid import Errors, FieldError, invalid, refuse_if_invalid
from .metadata import follows, validate_finalizer_domains, validate_metadata_update, validate_new_metadata
from .subresources import Facet, put_back

MODIFIED = "the object has been modified; please apply your changes to the latest version and try again"
_SET_BY_SERVER = ("uid", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "selfLink")
_LONGEST_PREFIX = 58


def place(call: Call, obj: Object) -> None:
    """Makes an object agree with the URL that it was sent to."""
    metadata = obj["metadata"]
    if not call.resource.namespaced:
        metadata.pop("namespace", None)
    elif metadata.setdefault("namespace", call.namespace) != call.namespace:
        raise bad_request("the namespace of the provided object does not match the namespace sent on the request")
    if call.name and metadata.get("name", "") != call.name:
        name = metadata.get("name", "")
        raise bad_request(f"the name of the object ({name}) does not match the name on the URL ({call.name})")


def track(call: Call, obj: Object, old: Object | None) -> None:
    """Notes in managedFields what the call changes. Server-side apply keeps its own account."""
    schema, ignored = call.kind.schema, call.kind.ignored_fields(call.subresource)
    if old is None:
        for name in _SET_BY_SERVER:
            obj["metadata"].pop(name, None)
    manager = Manager(call.manager, "Update", schema.api_version, call.subresource)
    record_update(old or schema.zero, obj, schema.shape, manager, ignored, call.registry.timestamp())


def create(call: Call, obj: Object) -> Record:
    registry, kind, strategy, metadata = call.registry, call.kind, call.kind.strategy, obj["metadata"]
    for name in _SET_BY_SERVER:
        metadata.pop(name, None)
    attempt = Attempt(call, "CREATE", obj, None)
    registry.admission.admit(attempt)
    registry.identify(obj)
    if "name" not in metadata and "generateName" in metadata:
        _generate_name(call, metadata)
    call.name = metadata.get("name", "")
    if strategy.has_generation:
        metadata["generation"] = 1
    if kind.has_status and not strategy.keeps_status_on_create:
        put_back(obj, clone({"status": kind.schema.zero["status"]} if "status" in kind.schema.zero else {}), ["status"])
    strategy.prepare_create(call, obj)
    _refuse_if_invalid(call, chain(_new_metadata_errors(call, obj), strategy.validate(obj)))
    _tidy_owners(call, metadata)
    call.warnings += strategy.warnings(obj, None)
    registry.admission.validate(attempt)
    if metadata.get("resourceVersion", "0") != "0" and not call.dry_run:
        raise ApiError(500, "", "resourceVersion should not be set on objects to be created")
    if existing := registry.find(call):
        error = already_exists(call.resource, call.name)
        if is_deleting(existing.object()):
            raise ApiError(error.code, error.reason, f"object is being deleted: {error.message}", error.details)
        raise error
    record = registry.save(call, obj)
    strategy.stored(call, obj, None)
    return record


def update(call: Call, obj: Object, old: Object, facet: Facet) -> Record:
    """Replaces `old`, which the caller has just read, with `obj`."""
    registry, strategy, metadata = call.registry, call.kind.strategy, obj["metadata"]
    attempt = Attempt(call, "UPDATE", obj, old)
    registry.admission.admit(attempt)
    _check_version(call, metadata, old["metadata"])
    put_back(metadata, old["metadata"], ("resourceVersion", "generation", "creationTimestamp", "selfLink"))
    metadata.setdefault("uid", old["metadata"]["uid"])
    if is_deleting(old):
        metadata["deletionTimestamp"] = old["metadata"]["deletionTimestamp"]
        if "deletionGracePeriodSeconds" not in metadata:
            put_back(metadata, old["metadata"], ["deletionGracePeriodSeconds"])
    facet.prepare(call, obj, old)
    errors = validate_metadata_update(obj["metadata"], old["metadata"])
    _refuse_if_invalid(call, chain(errors, _finalizer_errors(call, obj), facet.validate(call, obj, old)))
    _tidy_owners(call, obj["metadata"])
    if not call.subresource:
        call.warnings += strategy.warnings(obj, old)
    registry.admission.validate(attempt)
    current = registry.record(call)
    if is_deleting(old) and not old["metadata"].get("deletionGracePeriodSeconds") and not strategy.is_held(obj):
        # The last finalizer is gone. Watchers get the last stored state, and the client its own.
        remove(call, old)
        return registry.unsaved(call, obj)
    if same_but_for_times(old, obj):
        return current
    record = registry.save(call, obj)
    strategy.stored(call, obj, old)
    return record


def _check_version(call: Call, metadata: Object, old: Object) -> None:
    version = metadata.get("resourceVersion", "0")
    if not version.isdecimal():
        raise ApiError(500, "", f'strconv.ParseUint: parsing "{version}": invalid syntax')
    if version == "0" and call.kind.strategy.update_needs_version:
        error = invalid("metadata.resourceVersion", 0, "must be specified for an update")
        refuse_if_invalid(call.resource.group, call.resource.plural, call.name, [error])
    if version not in ("0", old["resourceVersion"]):
        raise conflict(call.resource, call.name, MODIFIED)


def _generate_name(call: Call, metadata: Object) -> None:
    for _ in range(8):
        call.name = metadata["name"] = metadata["generateName"][:_LONGEST_PREFIX] + random_suffix()
        if not call.registry.find(call):
            return


def _new_metadata_errors(call: Call, obj: Object) -> Errors:
    name_rule = call.kind.strategy.name_rule
    yield from validate_new_metadata(obj["metadata"], name_rule)
    if path_segment(call.name) and not name_rule(call.name):  # whatever the kind allows, a name is part of a URL
        yield from follows(path_segment, "metadata.name", call.name)
    yield from _finalizer_errors(call, obj)


def _finalizer_errors(call: Call, obj: Object) -> Iterable[FieldError]:
    if "finalizers" in obj["metadata"] and call.kind.strategy.finalizers_need_domain:
        return validate_finalizer_domains(finalizers_of(obj), "metadata.finalizers")
    return ()


def _tidy_owners(call: Call, metadata: Object) -> None:
    if len(owners := metadata.get("ownerReferences", ())) > 1:
        distinct = {tuple(sorted(owner.items())): owner for owner in owners}
        if len(distinct) < len(owners):
            metadata["ownerReferences"] = list(distinct.values())
            call.warn(".metadata.ownerReferences contains duplicate entries; API server dedups owner references")


def _refuse_if_invalid(call: Call, errors: Iterable[FieldError]) -> None:
    refuse_if_invalid(call.resource.group, call.resource.kind, call.name, errors)
