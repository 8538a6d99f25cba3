"""Fills a ClusterRole that has an aggregation rule, such as `edit`, with the rules of the roles that it selects."""

from minik8s.api.objects import Key, Object, dig, key_of, labels_of, name_of
from minik8s.api.resources import CLUSTER_ROLES
from minik8s.api.selectors import Selector, from_label_selector
from minik8s.runtime.actions import Plan, Update

from ..base import ManagedLoop


def _is_aggregate(role: Object) -> list[bool]:
    return ["aggregationRule" in role]


def _selectors(role: Object) -> list[Selector]:
    return [from_label_selector(s) for s in dig(role, "aggregationRule", "clusterRoleSelectors", default=())]


class ClusterRoleAggregation(ManagedLoop):
    name = "clusterrole-aggregation-controller"
    aliases = ("clusterrole-aggregation",)

    def set_up(self) -> None:
        self.roles = self.cache(CLUSTER_ROLES)
        self.watch(CLUSTER_ROLES, lambda role: map(key_of, self.roles.find(_is_aggregate, True)))

    async def sync(self, key: Key) -> Plan:
        role = self.roles.get(key)
        return plan_aggregate(role, self.roles.all()) if role and "aggregationRule" in role else []


def plan_aggregate(role: Object, roles: list[Object]) -> Plan:
    others = sorted((other for other in roles if name_of(other) != name_of(role)), key=name_of)
    rules: list[Object] = []
    for selector in _selectors(role):
        selected = (other for other in others if selector.matches(labels_of(other)))
        for rule in (rule for other in selected for rule in other.get("rules") or ()):
            if rule not in rules:
                rules.append(rule)
    return [] if rules == (role.get("rules") or []) else [Update(CLUSTER_ROLES, role | {"rules": rules})]
