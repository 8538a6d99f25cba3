"""Role-based access control: a binding gives a role's rules to subjects. Rules only allow; nothing denies."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from minik8s.api.objects import Key, Object, name_of, namespace_of
from minik8s.api.resources import CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES, Resource
from minik8s.api.tokens import account_username

from ..registry.registry import Registry
from ..store.collection import Collection, Record
from .quoting import aggregate, quoted
from .rules import Access, applies
from .user import User

_COLLECTIONS = [str(resource) for resource in (CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES)]
_MOST_ANSWERS, _LONGEST_QUESTION = 8192, 1000


class Decision(NamedTuple):
    allowed: bool
    reason: str = ""


class Grant(NamedTuple):
    """One subject of one binding."""

    binding: Object
    subject: Object

    def __str__(self) -> str:
        namespace, role, who = namespace_of(self.binding), self.binding["roleRef"], self.subject["name"]
        if self.subject["kind"] == "ServiceAccount":
            who += f"/{self.subject.get('namespace', namespace)}"
        kind, suffix = ("RoleBinding", f"/{namespace}") if namespace else ("ClusterRoleBinding", "")
        source = f"{kind} {quoted(name_of(self.binding) + suffix)} of {role['kind']} {quoted(role['name'])}"
        return f"{source} to {self.subject['kind']} {quoted(who)}"


class Holdings(NamedTuple):
    """All that a user has in one namespace, and the complaints about bindings whose role is missing."""

    rules: list[tuple[Object, Grant]]
    errors: list[str]


class _Answer(NamedTuple):
    """The decision for each name that some rule singles out, and for all other names."""

    named: dict[str, Decision]
    other: Decision


class _Subjects:
    """Bindings by the users and groups that they name. Each namespace is indexed when it is first asked about."""

    def __init__(self, bindings: Collection) -> None:
        self._bindings = bindings
        self._indexes: dict[str, dict[tuple[str, str], list[Grant]]] = {}

    def grants(self, user: User, namespace: str) -> Iterator[Grant]:
        if index := self._indexes.get(namespace) or _index(self._bindings.records(namespace)):
            self._indexes[namespace] = index
        seen = set()
        for subject in (("User", user.name), *(("Group", group) for group in user.groups)):
            for grant in index.get(subject, ()):
                if (name := name_of(grant.binding)) not in seen:
                    seen.add(name)
                    yield grant


def _index(bindings: Iterable[Record]) -> dict[tuple[str, str], list[Grant]]:
    index = defaultdict(list)
    for record in bindings:
        for subject in (binding := record.view).get("subjects", ()):
            kind, name = subject["kind"], subject["name"]
            if kind == "ServiceAccount":
                kind, name = "User", account_username(subject.get("namespace", namespace_of(binding)), name)
            index[kind, name].append(Grant(binding, subject))
    return index


class Rbac:
    """An answer is worked out once, and kept until any role or binding changes."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._versions: list[object] = []
        self._answers: dict[tuple[object, ...], _Answer] = {}

    def decide(self, user: User, access: Access) -> Decision:
        collection = self._registry.store.collection
        if (versions := [collection(name).derived(_version) for name in _COLLECTIONS]) != self._versions:
            self._versions, self._answers = versions, {}
        question = user.name, user.groups, access[:5], access.path
        if (answer := self._answers.get(question)) is None:
            answer = self._work_out(user, access)
            if len(self._answers) >= _MOST_ANSWERS:
                self._answers.clear()
            if len(str(question)) < _LONGEST_QUESTION:  # anyone may ask, so what is kept must be bounded
                self._answers[question] = answer
        return answer.named.get(access.name, answer.other)

    def _work_out(self, user: User, access: Access) -> _Answer:
        held, named = self.holdings(user, access.namespace), dict[str, Decision]()
        for rule, grant in held.rules:
            if applies(rule, access):
                decision = Decision(True, f"RBAC: allowed by {grant}")
                if access.path is not None or "resourceNames" not in rule:
                    return _Answer(named, decision)
                named = dict.fromkeys(rule["resourceNames"], decision) | named
        return _Answer(named, Decision(False, f"RBAC: {aggregate(held.errors)}" if held.errors else ""))

    def holdings(self, user: User, namespace: str) -> Holdings:
        held, collection = Holdings([], []), self._registry.collection
        grants = list(collection(CLUSTER_ROLE_BINDINGS).derived(_Subjects).grants(user, ""))
        if namespace:
            grants += collection(ROLE_BINDINGS).derived(_Subjects).grants(user, namespace)
        for grant in grants:
            resource, key = role_of(grant.binding)
            if role := self._registry.view(resource, key):
                held.rules.extend((rule, grant) for rule in role["rules"] or ())
            else:
                held.errors.append(f"{resource.kind.lower()}.{resource.group} {quoted(key.name)} not found")
        return held


def _version(_: Collection) -> object:
    """Derived anew, and so different, after every change."""
    return object()


def role_of(binding: Object) -> tuple[Resource, Key]:
    reference = binding["roleRef"]
    if reference["kind"] == "Role":
        return ROLES, Key(namespace_of(binding), reference["name"])
    return CLUSTER_ROLES, Key("", reference["name"])


@cache
def rbac_of(registry: Registry) -> Rbac:
    return Rbac(registry)
