"""Event, in both APIs. The core one is stored, and events.k8s.io shows the same objects under other field names."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from minik8s.api.names import dns_subdomain, path_segment, qualified_name
from minik8s.api.objects import Object, dig, name_of, namespace_of
from minik8s.api.resources import EVENTS

from ...registry.columns import Column, since
from ...registry.invalid import Errors, invalid, required
from ...registry.metadata import follows
from ...registry.strategy import ConvertedStrategy, Strategy, field_at
from ..rules import immutable, needs

_NEW_NAMES = {
    "involvedObject": "regarding",
    "message": "note",
    "source": "deprecatedSource",
    "firstTimestamp": "deprecatedFirstTimestamp",
    "lastTimestamp": "deprecatedLastTimestamp",
    "count": "deprecatedCount",
    "reportingComponent": "reportingController",
}
_CORE_NAMES = {new: core for core, new in _NEW_NAMES.items()}
_REFERENCE = ("kind", "namespace", "name", "uid", "apiVersion", "resourceVersion", "fieldPath")
_LONGEST = {"reportingInstance": 128, "action": 128, "reason": 128, "message": 1024}
_DEPRECATED = ("firstTimestamp", "lastTimestamp", "count", "source")
_FIXED = ("involvedObject", "reason", "message", *_DEPRECATED, "type", "eventTime", "action", "related")


def _first_seen(event: Object) -> str:
    return since(event["firstTimestamp"] or event["eventTime"])


def _last_seen(event: Object) -> str:
    if "series" in event:
        return since(event["series"]["lastObservedTime"])
    return since(event["lastTimestamp"]) if event["lastTimestamp"] else _first_seen(event)


def _subject(event: Object) -> str:
    kind, name = event["involvedObject"].get("kind", "").lower(), event["involvedObject"].get("name")
    return f"{kind}/{name}" if name else kind


def _component(event: Object) -> str:
    return str(event["source"].get("component") or event["reportingComponent"])


def _source(event: Object) -> str:
    host = event["source"].get("host") or event["reportingInstance"]
    return f"{_component(event)}, {host}" if host else _component(event)


def _count(event: Object) -> int:
    return int(event["series"].get("count", 0) if "series" in event else event.get("count", 1))


class EventStrategy(Strategy):
    serves = ("", "v1", "events")
    name_rule = staticmethod(path_segment)
    update_can_create = True
    default_propagation = None
    selectable = {f"involvedObject.{name}": field_at("involvedObject", name) for name in _REFERENCE} | {
        "reason": field_at("reason"),
        "reportingComponent": field_at("reportingComponent"),
        "source": _component,
        "type": field_at("type"),
    }
    columns = (
        Column("Last Seen", _last_seen),
        Column("Type", field_at("type")),
        Column("Reason", field_at("reason")),
        Column("Object", _subject),
        Column("Subobject", field_at("involvedObject", "fieldPath"), priority=1),
        Column("Source", _source, priority=1),
        Column("Message", lambda event: event.get("message", "").strip()),
        Column("First Seen", _first_seen, priority=1),
        Column("Count", _count, priority=1),
        Column("Name", name_of, priority=1, format="name"),
    )

    def validate(self, obj: Object) -> Errors:
        return _core_errors(obj)


def _core_errors(event: Object, reporter: str = "reportingComponent") -> Errors:
    """An event with an eventTime comes from a newer client, and is held to more."""
    namespace, subject = namespace_of(event), event["involvedObject"].get("namespace", "")
    if not event["eventTime"]:
        if namespace != (subject or "default"):
            yield invalid("involvedObject.namespace", subject, "does not match event.namespace")
        return
    if not subject and namespace not in ("default", "kube-system"):
        yield invalid("involvedObject.namespace", subject, "does not match event.namespace")
    if not event["reportingComponent"]:
        yield required(reporter)
    yield from follows(qualified_name, reporter, event["reportingComponent"])
    yield from needs(event, "", "reportingInstance", "action", "reason")
    for name, limit in _LONGEST.items():
        if len(event.get(name, "").encode()) > limit:
            yield invalid(name, "", f"can have at most {limit} characters")


def _to_core(event: Object) -> Object:
    core = {_CORE_NAMES.get(name, name): value for name, value in event.items()}
    return core | {name: core.get(name, "") for name in ("reportingComponent", "reportingInstance")}


def _through_core(cell: Callable[[Object], object]) -> Callable[[Object], object]:
    return lambda event: cell(_to_core(event))


class NewEventStrategy(ConvertedStrategy):
    serves = ("events.k8s.io", "v1", "events")
    stored_as = EVENTS
    name_rule = staticmethod(dns_subdomain)
    update_can_create = finalizers_need_domain = True
    default_propagation = None
    selectable: Mapping[str, Callable[[Object], str]] = {
        f"regarding.{name}": field_at("regarding", name) for name in _REFERENCE
    } | {name: field_at(name) for name in ("reason", "reportingController", "type")}
    columns = tuple(replace(column, cell=_through_core(column.cell)) for column in EventStrategy.columns)

    def from_storage(self, stored: Object) -> Object:
        event = {_NEW_NAMES.get(name, name): value for name, value in stored.items() if value != ""}
        if "series" in event:
            event["series"] = {"count": 0} | event["series"]
        return event

    def to_storage(self, obj: Object) -> Object:
        return _to_core(obj)

    def validate(self, obj: Object) -> Errors:
        event = _to_core(obj)
        yield from _core_errors(event, "reportingController")
        yield from _series_errors(event)
        yield from needs(event, "", "eventTime")
        if (type_ := event.get("type", "")) not in ("Normal", "Warning"):
            yield invalid("type", "", f"has invalid value: {type_}")
        for name in _DEPRECATED:
            if event.get(name):
                yield invalid(name, "", "needs to be unset")

    def validate_update(self, obj: Object, old: Object) -> Errors:
        """Only the series may change."""
        event, before = _to_core(obj), _to_core(old)
        yield from _core_errors(event, "reportingController")
        if event.get("series") != before.get("series"):
            yield from _series_errors(event)
        for name in (*_FIXED, "reportingInstance"):
            yield from immutable(name, event.get(name), before.get(name))
        yield from immutable("reportingController", event["reportingComponent"], before["reportingComponent"])


def _series_errors(event: Object) -> Errors:
    if "series" in event:
        if dig(event, "series", "count", default=0) < 2:
            yield invalid("series.count", "", "should be at least 2")
        if not event["series"]["lastObservedTime"]:
            yield required("series.lastObservedTime")
