"""Server-side apply: merge what a manager wants, drop what it no longer wants, and refuse to take from others."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import orjson

from minik8s.api.errors import ApiError
from minik8s.api.objects import Object, annotations_of

from ..codec.json_body import parse_json
from ..codec.limits import MOST_NAMED, extended
from ..schema.shape import ANY, Shape
from .compare import applied_fields, compare, is_granular, is_named, item_step, parts
from .managers import NEVER_OWNED, Manager, changes, disown, entries_of, set_entries
from .sets import Fields, difference, intersection, is_member, paths, spell, union, union_of, without_subtrees

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def apply(
    live: Object, config: Object, shape: Shape, manager: Manager, ignored: Fields, time: str, *, force: bool
) -> Object:
    """The live object with the configuration applied, and its new managedFields. Changes neither argument."""
    wanted = without_subtrees(applied_fields(config, shape), ignored)
    mine = next((entry for entry in entries_of(live) if manager.wrote(entry)), {})
    others = [entry for entry in entries_of(live) if entry is not mine]
    still_owned = union_of([wanted, *(entry.get("fieldsV1") for entry in others)])
    result: Object = _prune(_merge(live, config, shape), shape, mine.get("fieldsV1"), still_owned)
    changed, removed = changes(live, result, shape, ignored)
    if not force:
        _refuse_conflicts(others, difference(changed, _held_by_client_side_apply(live, shape, manager)))
    entries = disown(others, union(changed, removed))
    if owned := without_subtrees(wanted, NEVER_OWNED):
        entries.append(manager.entry(owned, time if changed or removed else mine.get("time")))
    result = result | {"metadata": dict(result["metadata"])}
    set_entries(result, entries)
    if manager.name == "kubectl" and annotations_of(result).get(LAST_APPLIED):
        result["metadata"]["annotations"] = {**annotations_of(result), LAST_APPLIED: _as_last_applied(config)}
    return result


def _merge(live: Any, config: Any, shape: Shape) -> Any:
    if config is None and live and is_granular(live, shape):
        return live  # pruning takes away whatever this manager alone had there
    if type(live) is not type(config) or not is_granular(config, shape):
        return config
    if isinstance(config, dict):
        return live | {name: _merge(live.get(name), value, shape.child(name)) for name, value in config.items()}
    return list(_merge_items(live, config, shape))


def _merge_items(live: list[Any], config: list[Any], shape: Shape) -> Iterator[Any]:
    """The applied items come in the applied order. Other managers' items keep their places among them."""
    existing = {item_step(item, shape): item for item in live}
    applied = {item_step(item, shape): item for item in config}
    waiting = [(step, _merge(existing.get(step), item, shape.element or ANY)) for step, item in applied.items()][::-1]
    shared = [step for step, _ in waiting if step in existing]
    for item in live:
        if (step := item_step(item, shape)) not in applied:
            yield item
        elif shared and step == shared[-1]:
            while waiting[-1][0] != step:
                yield waiting.pop()[1]
            yield waiting.pop()[1]
            shared.pop()
    yield from (item for _, item in reversed(waiting))


def _prune(value: Any, shape: Shape, owned_before: Fields | None, owned_now: Fields | None) -> Any:
    """Removes what the manager owned before and nobody owns now."""
    if not owned_before or not is_granular(value, shape):
        return value

    def keeps(step: str) -> bool:
        before, now = owned_before.get(step), (owned_now or {}).get(step)
        if is_named(step, shape):  # a struct belongs to whoever owns something in it
            return before is None or now is not None
        return not is_member(before) or is_member(now)

    def pruned(step: str, child: Any, child_shape: Shape) -> Any:
        return _prune(child, child_shape, owned_before.get(step), (owned_now or {}).get(step))

    if isinstance(value, dict):
        return {step[2:]: pruned(step, *part) for step, part in parts(value, shape).items() if keeps(step)}
    return [pruned(step, item, shape.element or ANY) for item in value if keeps(step := item_step(item, shape))]


def _refuse_conflicts(others: list[Object], changed: Fields | None) -> None:
    contested = {_describe(entry): intersection(entry.get("fieldsV1"), changed) for entry in others}
    found = ((owner, path) for owner in sorted(contested) for path in paths(contested[owner]))
    if not (conflicts := list(islice(found, MOST_NAMED))):
        return
    causes = [
        {"reason": "FieldManagerConflict", "message": f"conflict with {owner}", "field": path}
        for owner, path in conflicts
    ]
    if len(causes) == 1:
        summary = f"1 conflict: {causes[0]['message']}: {causes[0]['field']}"
    else:
        lines = []
        for owner, theirs in groupby(conflicts, key=itemgetter(0)):
            lines += [f"conflicts with {owner}:", *(f"- {path}" for _, path in theirs)]
        summary = f"{len(causes)} conflicts: " + "\n".join(lines)
    raise ApiError(409, "Conflict", f"Apply failed with {summary}", {"causes": causes})


def _describe(entry: Object) -> str:
    subresource = f' with subresource "{entry["subresource"]}"' if "subresource" in entry else ""
    version = f" using {entry['apiVersion']}" if entry["operation"] == "Update" else ""
    return f'"{entry.get("manager", "")}"{subresource}{version}'


def _held_by_client_side_apply(live: Object, shape: Shape, manager: Manager) -> Fields | None:
    """kubectl may take over, with no conflict, what its own last client-side apply set and nobody changed since."""
    if manager.name != "kubectl":
        return None
    try:
        last, _ = parse_json(annotations_of(live).get(LAST_APPLIED, "").encode())
    except (ValueError, ApiError):  # anyone can write anything into an annotation
        return None
    return difference(applied_fields(last, shape), union(*compare(last, live, shape)))


def _as_last_applied(config: Object) -> str:
    metadata = dict(config["metadata"])
    if LAST_APPLIED in annotations_of(config):
        metadata["annotations"] = {key: value for key, value in metadata["annotations"].items() if key != LAST_APPLIED}
    options = orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE
    return orjson.dumps(config | {"metadata": metadata}, option=options).decode()


def ambiguities(value: Any, shape: Shape, path: str = "") -> Iterator[str]:
    """Why the items of a configuration's lists cannot be told apart."""
    if not is_granular(value, shape):
        return
    if isinstance(value, list):
        steps = [item_step(item, shape) for item in value]
        for index in (index for index, step in enumerate(steps) if shape.keys and step in ("k:{}", "v:null")):
            yield f"{path}: element {index}: associative list with keys has an element that omits all key fields"
        for step in (step for step, count in Counter(steps).items() if count > 1):
            yield f"{path}: duplicate entries for key {spell(step)}"
    for step, (child, child_shape) in parts(value, shape).items():
        if not child_shape.atomic:
            yield from ambiguities(child, child_shape, extended(path, spell(step)))
