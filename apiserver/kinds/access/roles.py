"""Role and ClusterRole."""

from collections.abc import Iterable

from minik8s.api.names import path_segment
from minik8s.api.objects import Object

from ...auth.escalation import check_role
from ...registry.call import Call
from ...registry.invalid import Errors, FieldError, invalid, required
from ...registry.strategy import Strategy
from ..rules import each, validate_label_selector

RBAC = "rbac.authorization.k8s.io"


class RoleStrategy(Strategy):
    serves = (RBAC, "v1", "roles")
    name_rule = staticmethod(path_segment)
    update_can_create = finalizers_need_domain = True

    def prepare_create(self, call: Call, obj: Object) -> None:
        check_role(call, obj, None)

    def prepare_update(self, call: Call, obj: Object, old: Object) -> None:
        check_role(call, obj, old)

    def validate(self, obj: Object) -> Iterable[FieldError]:
        for path, rule in each(obj, "rules", ""):
            yield from _rule_errors(rule, path, namespaced="namespace" in obj["metadata"])


class ClusterRoleStrategy(RoleStrategy):
    serves = (RBAC, "v1", "clusterroles")

    def validate(self, obj: Object) -> Errors:
        yield from super().validate(obj)
        if "aggregationRule" in obj:
            path = "aggregationRule.clusterRoleSelectors"
            if not (selectors := obj["aggregationRule"].get("clusterRoleSelectors", ())):
                yield required(path, "at least one clusterRoleSelector required if aggregationRule is non-nil")
            for index, selector in enumerate(selectors):
                if errors := list(validate_label_selector(selector, f"{path}[{index}]")):
                    yield from errors
                    yield invalid(f"{path}[{index}]", None, "invalid label selector")


def _rule_errors(rule: Object, path: str, *, namespaced: bool) -> Errors:
    if not rule["verbs"]:
        yield required(f"{path}.verbs", "verbs must contain at least one value")
    if urls := rule.get("nonResourceURLs"):
        if namespaced:
            yield invalid(f"{path}.nonResourceURLs", urls, "namespaced rules cannot apply to non-resource URLs")
        if rule.keys() & {"apiGroups", "resources", "resourceNames"}:
            detail = "rules cannot apply to both regular resources and non-resource URLs"
            yield invalid(f"{path}.nonResourceURLs", urls, detail)
        return
    for field, noun in (("apiGroups", "api group"), ("resources", "resource")):
        if field not in rule:
            yield required(f"{path}.{field}", f"resource rules must supply at least one {noun}")
