"""Nobody may hand out permissions that they lack, unless they have the verb `escalate` or `bind`."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, product

from minik8s.api.errors import forbidden, not_found
from minik8s.api.objects import Object, dig

from ..registry.call import Call
from .authorization import may
from .quoting import quoted, quoted_list
from .rbac import rbac_of, role_of
from .rules import Access, applies

MOST_PERMISSIONS = 20_000
_EVERYTHING: list[Object] = [
    {"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"]},
    {"verbs": ["*"], "nonResourceURLs": ["*"]},
]
_GRANT_NOTHING = ("ownerReferences", "finalizers", "managedFields")

Permission = tuple[Access, str | None]
"""One verb on one resource or path, and the one name to which it is confined, if any."""


def check_role(call: Call, role: Object, old: Object | None) -> None:
    name = call.name if old else ""  # as with `create`, a rule that names objects does not cover a new one
    escalate = Access("escalate", call.resource.group, call.resource.plural, "", call.namespace, name)
    if _is_only_cleanup(role, old) or may(call, escalate):
        return
    if why := _escalation(call, role["rules"] or []):
        raise forbidden(call.resource, call.name, why)
    aggregates = any(dig(version, "aggregationRule", "clusterRoleSelectors") for version in (role, old or {}))
    if aggregates and _escalation(call, _EVERYTHING):  # a selector can gather any role at all
        raise forbidden(call.resource, call.name, "must have cluster-admin privileges to use the aggregationRule")


def check_binding(call: Call, binding: Object, old: Object | None) -> None:
    resource, key = role_of(binding)
    bind = Access("bind", binding["roleRef"]["apiGroup"], resource.plural, "", call.namespace, key.name)
    if _is_only_cleanup(binding, old) or may(call, bind):
        return
    # A Role's name may not smuggle in a namespace, or a ClusterRoleBinding could probe for other people's roles.
    if "/" in key.name or (role := call.registry.view(resource, key)) is None:
        raise not_found(call.resource, key.name)
    if why := _escalation(call, role["rules"] or []):
        raise forbidden(call.resource, call.name, why)


def _is_only_cleanup(obj: Object, old: Object | None) -> bool:
    """The garbage collector must be able to release a role whose rules it does not hold."""

    def substance(version: Object) -> Object:
        skipped = (*_GRANT_NOTHING, "resourceVersion", "uid")
        return version | {"metadata": {k: v for k, v in version["metadata"].items() if k not in skipped}}

    return old is not None and substance(obj) == substance(old)


def _escalation(call: Call, rules: list[Object]) -> str | None:
    wanted = list(islice((p for rule in rules for p in _permissions(rule)), MOST_PERMISSIONS + 1))
    if len(wanted) > MOST_PERMISSIONS:
        return f"granting more than {MOST_PERMISSIONS} permissions at once takes the verb escalate or bind"
    held = rbac_of(call.registry).holdings(call.user, call.namespace)
    missing = [p for p in wanted if not any(_covers(rule, p) for rule, _ in held.rules)]
    if not missing:
        return None
    who = f"user {quoted(call.user.name)} (groups={quoted_list(call.user.groups)})"
    errors = f"; resolution errors: [{' '.join(dict.fromkeys(held.errors))}]" if held.errors else ""
    return f"{who} is attempting to grant RBAC permissions not currently held:\n{_describe(missing)}{errors}"


def _permissions(rule: Object) -> Iterator[Permission]:
    verbs, names = rule["verbs"] or (), rule.get("resourceNames", [None])
    for group, target, verb, name in product(rule.get("apiGroups", ()), rule.get("resources", ()), verbs, names):
        resource, _, subresource = target.partition("/")
        yield Access(verb, group, resource if subresource else target, subresource), name
    for path, verb in product(rule.get("nonResourceURLs", ()), verbs):
        yield Access(verb, path=path), None


def _covers(rule: Object, permission: Permission) -> bool:
    access, name = permission
    return applies(rule, access) and ("resourceNames" not in rule or name in rule["resourceNames"])


def _describe(permissions: list[Permission]) -> str:
    """A line for each resource, with its verbs together."""
    lines, verbs = set(), defaultdict(list)
    for access, name in permissions:
        if access.path is not None:
            lines.add(f"{{NonResourceURLs:[{quoted(access.path)}], Verbs:[{quoted(access.verb)}]}}")
        else:
            named = "" if name is None else f", ResourceNames:[{quoted(name)}]"
            verbs[f"APIGroups:[{quoted(access.group)}], Resources:[{quoted(access.target)}]{named}"].append(access.verb)
    lines |= {f"{{{what}, Verbs:{quoted_list(listed)}}}" for what, listed in verbs.items()}
    return "\n".join(sorted(lines))
