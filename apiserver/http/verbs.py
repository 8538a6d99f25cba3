"""One function per verb. None of them awaits, so each sees and leaves the store in one consistent state."""

from collections.abc import Callable
from dataclasses import replace

import orjson

from minik8s.api.errors import bad_request, conflict, details_of, method_not_allowed, no_such_path, not_found
from minik8s.api.objects import Object

from ..admission.chain import Attempt
from ..auth.authorization import authorize_call
from ..registry import writes
from ..registry.call import Call
from ..registry.deletion import delete
from ..registry.listing import Page, Selection, list_page
from ..registry.registry import Registry
from ..registry.strategy import VirtualStrategy
from ..registry.subresources import Action, Facet, success
from ..store.collection import Record
from .bodies import content_type, read_delete_options, read_object, whole_number
from .options import check_list_options, read_write_options, requested_version
from .patching import APPLY_PATCH, applied, check_patch_type, patched
from .replies import Renderer, Reply
from .request import Request


def resolve(request: Request, registry: Registry) -> Call:
    """Finds what the URL names, and checks that it has this verb."""
    kind = registry.catalog.find(request.group, request.version, request.plural)
    if kind is None or request.subresource not in kind.verbs:
        raise no_such_path()
    # A Namespace is authorized as if it lay in itself.
    namespace = "" if kind.collection == "namespaces" and request.namespace == request.name else request.namespace
    if namespace and not kind.resource.namespaced:
        raise no_such_path()
    across_namespaces = kind.resource.namespaced and not namespace
    if (across_namespaces and request.name) or (request.has_tail and request.subresource != "proxy"):
        raise no_such_path()
    wants_name = request.verb in ("update", "patch") or bool(request.subresource)
    if (
        request.verb not in kind.verbs[request.subresource]
        or (across_namespaces and request.verb not in ("list", "watch"))
        or (request.verb in ("create", "update", "patch") and wants_name != bool(request.name))
    ):
        raise method_not_allowed()
    if kind.strategy.deprecation:
        request.warnings.append(kind.strategy.deprecation)
    agent = request.header(b"user-agent")
    program = agent.partition("/")[0][:128]
    actor = agent.partition(" actor/")[2][:300] or program
    return Call(
        registry,
        kind,
        request.user,
        actor,
        namespace,
        request.name,
        request.subresource,
        program,
        False,
        request.warnings,
    )


def perform(request: Request, call: Call) -> Reply:
    """A request that fails, or is a dry run, leaves no trace."""
    store, succeeded = call.registry.store, False
    before, out = store.revision, Renderer(request, call.kind)
    try:
        reply = out.reply(*_VERBS[request.verb](request, call, out))
        succeeded = not call.dry_run
        return reply
    finally:
        if not succeeded:
            store.undo_after(before)


def selection_of(request: Request, call: Call) -> Selection:
    check_list_options(request)
    return Selection(call, request.query.get("labelSelector", ""), request.query.get("fieldSelector", ""))


def _facet(call: Call) -> Facet:
    facet = call.kind.subresources[call.subresource]
    assert isinstance(facet, Facet)
    return facet


def _shown(call: Call, record: Record, out: Renderer) -> bytes:
    facet = _facet(call)
    if (schema := facet.schema(call.kind)) is call.kind.schema:
        return out.one(record)
    return orjson.dumps(schema.header | facet.show(call.kind.read(record)))


def _virtual_records(call: Call, strategy: VirtualStrategy) -> list[Record]:
    return [call.registry.unsaved(call, obj) for obj in strategy.objects(call)]


def _get(request: Request, call: Call, out: Renderer) -> tuple[int, bytes]:
    if isinstance(strategy := call.kind.strategy, VirtualStrategy):
        if not (found := [record for record in _virtual_records(call, strategy) if record.key == call.name]):
            raise not_found(call.resource, call.name)
        return 200, out.one(found[0])
    if "resourceVersion" in request.query:
        Selection(call).check_reachable(requested_version(request))
    return 200, _shown(call, call.registry.record(call), out)


def _page(request: Request, call: Call) -> Page:
    selection, version = selection_of(request, call), requested_version(request)
    if isinstance(strategy := call.kind.strategy, VirtualStrategy):
        return Page(list(filter(selection.matches, _virtual_records(call, strategy))), {})
    token, limit = request.query.get("continue", ""), whole_number(request, "limit")
    if token and version:
        raise bad_request("specifying resource version is not allowed when using continue")
    selection.check_reachable(version)
    match = request.query.get("resourceVersionMatch") or ("Exact" if limit > 0 else "NotOlderThan")
    return list_page(selection, limit=limit, token=token, exactly=version if match == "Exact" else None)


def _list(request: Request, call: Call, out: Renderer) -> tuple[int, bytes]:
    page = _page(request, call)
    return 200, out.many(page.records, page.metadata)


def _create(request: Request, call: Call, out: Renderer) -> tuple[int, bytes]:
    read_write_options(request, call, "CreateOptions")
    handler, strategy = call.kind.subresources[call.subresource], call.kind.strategy
    schema = handler.schema if isinstance(handler, Action) else call.kind.schema
    obj = read_object(request, schema)
    if call.name:
        obj["metadata"].setdefault("name", call.name)
    writes.place(call, obj)
    if isinstance(handler, Action):
        return 201, orjson.dumps(schema.header | _act(call, obj, handler.run))
    if isinstance(strategy, VirtualStrategy):
        return 201, orjson.dumps(schema.header | _act(call, obj, strategy.respond))
    writes.track(call, obj, None)
    return 201, out.one(writes.create(call, obj))


def _act(call: Call, body: Object, act: Callable[[Call, Object], Object]) -> Object:
    attempt = Attempt(call, "CREATE", body, None)
    call.registry.admission.admit(attempt)
    call.registry.admission.validate(attempt)
    return act(call, body)


def _update(request: Request, call: Call, out: Renderer) -> tuple[int, bytes]:
    read_write_options(request, call, "UpdateOptions")
    facet = _facet(call)
    sent = read_object(request, facet.schema(call.kind))
    writes.place(call, sent)
    uid = sent["metadata"].get("uid")
    if not call.registry.find(call) and call.kind.strategy.update_can_create and not call.subresource:
        _check_uid(call, uid, "")
        sent["metadata"].pop("resourceVersion", None)
        writes.track(call, sent, None)
        return _create_instead(call, sent, out)
    old = call.registry.read(call)
    _check_uid(call, uid, old["metadata"]["uid"])
    obj = facet.absorb(sent, old)
    writes.track(call, obj, old)
    return 200, _shown(call, writes.update(call, obj, old, facet), out)


def _check_uid(call: Call, sent: str | None, stored: str) -> None:
    if sent not in (None, stored):
        why = f"Precondition failed: UID in precondition: {sent}, UID in object meta: {stored}"
        raise conflict(call.resource, call.name, f"StorageError: invalid object, Code: 4, {why}")


def _create_instead(call: Call, obj: Object, out: Renderer) -> tuple[int, bytes]:
    """An update or an apply that finds no object creates it, if the user may."""
    authorize_call(call, "create")
    return 201, out.one(writes.create(call, obj))


def _patch(request: Request, call: Call, out: Renderer) -> tuple[int, bytes]:
    check_patch_type(request, call.kind.schema)
    read_write_options(request, call, "PatchOptions")
    facet, is_apply = _facet(call), content_type(request) == APPLY_PATCH
    if is_apply and not call.subresource and not call.registry.find(call):
        obj = applied(request, call, facet, None)
        if uid := obj["metadata"].get("uid"):
            why = f"uid mismatch: the provided object specified UID {uid}, and no existing object was found"
            raise conflict(call.resource, call.name, why)
        obj["metadata"].pop("resourceVersion", None)
        return _create_instead(call, obj, out)
    old = call.registry.read(call)
    if is_apply:
        obj = applied(request, call, facet, old)
    else:
        shown = patched(request, facet.schema(call.kind), facet.show(old))
        writes.place(call, shown)
        obj = facet.absorb(shown, old)
        writes.track(call, obj, old)
    return 200, _shown(call, writes.update(call, obj, old, facet), out)


def _delete(request: Request, call: Call, out: Renderer) -> tuple[int, bytes]:
    options = read_delete_options(request)
    call.dry_run = options.dry_run
    record, gone = delete(call, options)
    if gone and not call.kind.strategy.returns_deleted_object:
        uid = record.object()["metadata"]["uid"]
        return 200, orjson.dumps(success(details_of(call.resource, call.name) | {"uid": uid}))
    return 200, out.one(record)


def _delete_collection(request: Request, call: Call, out: Renderer) -> tuple[int, bytes]:
    options, page = read_delete_options(request), _page(request, call)
    call.dry_run = options.dry_run
    for record in page.records:
        if call.registry.find(one := replace(call, name=record.key.rpartition("/")[2])):
            delete(one, options)
    return 200, out.many(page.records, page.metadata)


_VERBS: dict[str, Callable[[Request, Call, Renderer], tuple[int, bytes]]] = {
    "get": _get,
    "list": _list,
    "create": _create,
    "update": _update,
    "patch": _patch,
    "delete": _delete,
    "deletecollection": _delete_collection,
}
