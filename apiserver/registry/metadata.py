"""The rules for `metadata`, which are the same for every kind."""

from collections.abc import Mapping

from minik8s.api.names import Rule, dns_label, label_value, qualified_name
from minik8s.api.objects import Object

from .invalid import Errors, forbidden, invalid, required, show, too_long

LARGEST_ANNOTATIONS = 256 * 1024
ORPHAN, FOREGROUND = "orphan", "foregroundDeletion"
STANDARD_FINALIZERS = ("kubernetes", ORPHAN, FOREGROUND)


def follows(rule: Rule, path: str, value: str) -> Errors:
    for complaint in rule(value):
        yield invalid(path, value, complaint)


def validate_labels(labels: Mapping[str, str], path: str) -> Errors:
    for key, value in labels.items():
        if qualified_name(key) or label_value(value):
            yield from follows(qualified_name, path, key)
            yield from follows(label_value, path, value)


def validate_annotations(annotations: Mapping[str, str], path: str) -> Errors:
    for key in annotations:
        for complaint in qualified_name(key.lower()):
            yield invalid(path, key, complaint)
    if sum(len(key) + len(value.encode()) for key, value in annotations.items()) > LARGEST_ANNOTATIONS:
        yield too_long(path, LARGEST_ANNOTATIONS)


def validate_new_metadata(metadata: Object, name_rule: Rule) -> Errors:
    if prefix := metadata.get("generateName"):
        for complaint in name_rule(prefix[:-2] + "a" if len(prefix) > 1 and prefix.endswith("-") else prefix):
            yield invalid("metadata.generateName", prefix, complaint)
    if "name" not in metadata:
        yield required("metadata.name", "name or generateName is required")
    else:
        yield from follows(name_rule, "metadata.name", metadata["name"])
    if "namespace" in metadata:
        yield from follows(dns_label, "metadata.namespace", metadata["namespace"])
    if metadata.get("generation", 0) < 0:
        yield invalid("metadata.generation", metadata["generation"], "must be greater than or equal to 0")
    yield from _validate_changes(metadata, {})


def validate_metadata_update(metadata: Object, old: Object) -> Errors:
    for name in ("uid", "deletionTimestamp", "deletionGracePeriodSeconds"):
        if metadata.get(name) != old.get(name):
            yield invalid(f"metadata.{name}", metadata.get(name), "field is immutable")
    if "deletionTimestamp" in old and (added := {*metadata.get("finalizers", ())} - {*old.get("finalizers", ())}):
        found = f"found new finalizers []string{{{', '.join(map(show, sorted(added)))}}}"
        yield forbidden(
            "metadata.finalizers", f"no new finalizers can be added if the object is being deleted, {found}"
        )
    yield from _validate_changes(metadata, old)


def _validate_changes(metadata: Object, old: Object) -> Errors:
    for name, validate in _PARTS:
        if name in metadata and metadata[name] != old.get(name):
            yield from validate(metadata[name], f"metadata.{name}")


def _validate_owners(owners: list[Object], path: str) -> Errors:
    for owner in owners:
        if owner["apiVersion"].count("/") > 1 or not owner["apiVersion"].rpartition("/")[2]:
            yield invalid(f"{path}.apiVersion", owner["apiVersion"], "version must not be empty")
        for name in ("kind", "name", "uid"):
            if not owner[name]:
                yield invalid(f"{path}.{name}", "", "must not be empty")
        if (owner["apiVersion"], owner["kind"]) == ("v1", "Event"):
            yield invalid(path, owner, "/v1, Kind=Event is disallowed from being an owner")
    controllers = [f"{owner['kind']}/{owner['name']}" for owner in owners if owner.get("controller")]
    for other in controllers[1:]:
        found = f'Found "true" in references for {controllers[0]} and {other}'
        yield invalid(path, owners, f"Only one reference can have Controller set to true. {found}")


def _validate_finalizers(finalizers: list[str], path: str) -> Errors:
    for finalizer in finalizers:
        yield from follows(qualified_name, path, finalizer)
    if ORPHAN in finalizers and FOREGROUND in finalizers:
        yield invalid(path, finalizers, f"finalizer {ORPHAN} and {FOREGROUND} cannot be both set")


def validate_finalizer_domains(finalizers: list[str], path: str) -> Errors:
    """A further rule of the oldest kinds."""
    for index, finalizer in enumerate(finalizers):
        if "/" not in finalizer and finalizer not in STANDARD_FINALIZERS:
            detail = "name is neither a standard finalizer name nor is it fully qualified"
            yield invalid(f"{path}[{index}]", finalizer, detail)


_PARTS = (
    ("labels", validate_labels),
    ("annotations", validate_annotations),
    ("ownerReferences", _validate_owners),
    ("finalizers", _validate_finalizers),
)
