"""The query parameters of writes and lists."""

from minik8s.api.errors import bad_request

from ..registry.call import Call
from ..registry.invalid import Errors, forbidden, invalid, refuse_if_invalid, required, too_long, unsupported
from .bodies import content_type
from .patching import APPLY_PATCH
from .request import Request

_VALIDATION_MODES = ("", "Ignore", "Strict", "Warn")
_LONGEST_MANAGER = 128


def read_write_options(request: Request, call: Call, kind: str) -> None:
    is_apply = kind == "PatchOptions" and content_type(request) == APPLY_PATCH
    if request.query or is_apply:
        refuse_if_invalid("meta.k8s.io", kind, "", _write_errors(request.query, kind, is_apply))
        call.dry_run = "dryRun" in request.query
        call.manager = request.query.get("fieldManager") or call.manager


def _write_errors(query: dict[str, str], kind: str, is_apply: bool) -> Errors:
    manager = query.get("fieldManager", "")
    if is_apply and not manager:
        yield required("fieldManager", "is required for apply patch")
    if kind == "PatchOptions" and not is_apply and "force" in query:
        yield forbidden("force", "may not be specified for non-apply patch")
    if len(manager) > _LONGEST_MANAGER:
        yield too_long("fieldManager", _LONGEST_MANAGER)
    if not manager.isprintable():
        yield invalid("fieldManager", manager, "must have only printable characters")
    if query.get("dryRun", "All") != "All":
        yield unsupported("dryRun", [query["dryRun"]], ["All"])
    if query.get("fieldValidation", "") not in _VALIDATION_MODES:
        yield unsupported("fieldValidation", query["fieldValidation"], _VALIDATION_MODES)


def requested_version(request: Request) -> int:
    """Zero stands for any."""
    text = request.query.get("resourceVersion") or "0"
    if not (text.isascii() and text.isdecimal() and len(text) <= 20):
        raise bad_request(f'invalid resource version: resourceVersion: Invalid value: "{text}": must be a number')
    return int(text)


def check_list_options(request: Request) -> None:
    errors = _watch_errors(request.query) if request.verb == "watch" else _list_errors(request.query)
    refuse_if_invalid("meta.k8s.io", "ListOptions", "", errors)


def _list_errors(query: dict[str, str]) -> Errors:
    field, version = "resourceVersionMatch", query.get("resourceVersion")
    if match := query.get(field):
        if not version:
            yield forbidden(field, f"{field} is forbidden unless resourceVersion is provided")
        if query.get("continue"):
            yield forbidden(field, f"{field} is forbidden when continue is provided")
        if match not in ("Exact", "NotOlderThan"):
            yield unsupported(field, match, ["Exact", "NotOlderThan", ""])
        if match == "Exact" and version == "0":
            yield forbidden(field, f'{field} "exact" is forbidden for resourceVersion "0"')
    if "sendInitialEvents" in query:
        yield forbidden("sendInitialEvents", "sendInitialEvents is forbidden for list")


def _watch_errors(query: dict[str, str]) -> Errors:
    field = "resourceVersionMatch"
    if "sendInitialEvents" in query and query.get(field) != "NotOlderThan":
        yield forbidden(field, f"sendInitialEvents requires setting {field} to NotOlderThan")
    if match := query.get(field):
        if "sendInitialEvents" not in query:
            yield forbidden(field, f"{field} is forbidden for watch unless sendInitialEvents is provided")
        if match != "NotOlderThan":
            yield unsupported(field, match, ["NotOlderThan"])
