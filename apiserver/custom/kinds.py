"""The kinds that the stored definitions describe."""

from minik8s.api.conditions import is_true
from minik8s.api.objects import Object, uid_of

from ..registry.catalog import Kinds
from ..registry.kind import Kind
from ..store.collection import Collection
from ..store.store import Store
from .resource import CustomSchema, CustomStrategy, ReshapedStrategy, version_order

DEFINITIONS = "customresourcedefinitions.apiextensions.k8s.io"
_NEEDED_NAMES = ("plural", "singular", "kind", "listKind")
_VERBS = ["delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"]


class CustomKinds:
    """Follows the store, so a definition that is rolled back takes its kinds with it."""

    def __init__(self, store: Store) -> None:
        self._definitions = store.collection(DEFINITIONS)
        self._built: dict[object, list[Kind]] = {}

    def __call__(self) -> Kinds:
        return self._definitions.derived(self._build)

    def _build(self, definitions: Collection) -> Kinds:
        """A kind stays the same object, and its watches stay open, until its own definition changes."""
        before, self._built = self._built, {}
        for definition in (record.view for record in definitions.records()):
            if is_true(definition, "Established"):
                state = (
                    uid_of(definition),
                    definition["metadata"]["generation"],
                    repr(definition["status"]["acceptedNames"]),
                )
                self._built[state] = before.get(state) or _kinds(definition)
        kinds = [kind for versions in self._built.values() for kind in versions]
        kinds.sort(key=lambda kind: (kind.resource.group, version_order(kind.resource.version)))
        return {kind.resource[:3]: kind for kind in kinds}


def _kinds(definition: Object) -> list[Kind]:
    versions = definition["spec"]["versions"]
    is_original = definition["metadata"]["generation"] == 1
    has_one_schema = is_original and all(version["schema"] == versions[0]["schema"] for version in versions)
    return [_kind(definition, version, CustomStrategy if has_one_schema else ReshapedStrategy) for version in versions]


def _kind(definition: Object, version: Object, strategy_type: type[CustomStrategy]) -> Kind:
    spec, accepted = definition["spec"], definition["status"]["acceptedNames"]
    # Whoever may write its status can call a definition established before all its names are accepted.
    names = accepted | {name: accepted.get(name) or spec["names"][name] for name in _NEEDED_NAMES}
    schema = CustomSchema(spec["group"], version, names["kind"])
    own = {"group": schema.group, "version": schema.version, "kind": schema.kind}
    replies = {"status": own, "scale": {"group": "autoscaling", "version": "v1", "kind": "Scale"}}
    subresources = [
        {"subresource": name, "responseKind": reply, "verbs": ["get", "patch", "update"]}
        for name, reply in replies.items()
        if name in version.get("subresources", ())
    ]
    discovery = {
        "group": schema.group,
        "version": schema.version,
        "resource": names["plural"],
        "responseKind": own,
        "scope": spec["scope"],
        "singularResource": names["singular"],
        "verbs": _VERBS,
        "shortNames": names.get("shortNames"),
        "categories": names.get("categories"),
        "subresources": subresources,
    }
    strategy = strategy_type(definition, version, schema)
    discovery = {name: value for name, value in discovery.items() if value}
    return Kind(discovery, schema, strategy, list_kind=names["listKind"], served=version["served"])
