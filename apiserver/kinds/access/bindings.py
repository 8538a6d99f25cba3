"""RoleBinding and ClusterRoleBinding."""

from collections.abc import Callable

from minik8s.api.names import dns_subdomain, path_segment
from minik8s.api.objects import Object

from ...auth.escalation import check_binding
from ...registry.call import Call
from ...registry.columns import AGE, NAME, Column
from ...registry.invalid import Errors, invalid, required
from ...registry.metadata import follows
from ...registry.strategy import Strategy
from ...schema.defaults import default_values, defaults_for
from ..rules import each, must_follow, one_of
from .roles import RBAC

_SUBJECT_GROUPS = {"ServiceAccount": "", "User": RBAC, "Group": RBAC}

default_values("rbac.v1.RoleRef", apiGroup=RBAC)


@defaults_for("rbac.v1.Subject")
def _default_group(subject: Object) -> None:
    if group := _SUBJECT_GROUPS.get(subject["kind"]):
        subject.setdefault("apiGroup", group)


def _subjects_of(kind: str) -> Callable[[Object], str]:
    def shown(subject: Object) -> str:
        name: str = subject["name"]
        return f"{subject.get('namespace', '')}/{name}" if kind == "ServiceAccount" else name

    return lambda binding: ", ".join(shown(s) for s in binding.get("subjects", ()) if s["kind"] == kind)


class RoleBindingStrategy(Strategy):
    serves = (RBAC, "v1", "rolebindings")
    name_rule = staticmethod(path_segment)
    update_can_create = finalizers_need_domain = True
    columns = (
        NAME,
        Column("Role", lambda binding: "{kind}/{name}".format_map(binding["roleRef"])),
        AGE,
        *(Column(f"{kind}s", _subjects_of(kind), priority=1) for kind in ("User", "Group", "ServiceAccount")),
    )

    def prepare_create(self, call: Call, obj: Object) -> None:
        check_binding(call, obj, None)

    def prepare_update(self, call: Call, obj: Object, old: Object) -> None:
        check_binding(call, obj, old)

    def validate(self, obj: Object) -> Errors:
        role, namespaced = obj["roleRef"], "namespace" in obj["metadata"]
        yield from one_of("roleRef.apiGroup", role["apiGroup"], [RBAC])
        yield from one_of("roleRef.kind", role["kind"], ["Role", "ClusterRole"] if namespaced else ["ClusterRole"])
        yield from must_follow(path_segment, "roleRef.name", role["name"])
        for path, subject in each(obj, "subjects", ""):
            yield from _subject_errors(subject, path, namespaced=namespaced)

    def validate_update(self, obj: Object, old: Object) -> Errors:
        yield from self.validate(obj)
        if (role := obj["roleRef"]) != old["roleRef"]:
            shown = {"APIGroup": role["apiGroup"], "Kind": role["kind"], "Name": role["name"]}
            yield invalid("roleRef", shown, "cannot change roleRef")


class ClusterRoleBindingStrategy(RoleBindingStrategy):
    serves = (RBAC, "v1", "clusterrolebindings")


def _subject_errors(subject: Object, path: str, *, namespaced: bool) -> Errors:
    kind, name = subject["kind"], subject["name"]
    if not name:
        yield required(f"{path}.name")
    elif kind == "ServiceAccount":
        yield from follows(dns_subdomain, f"{path}.name", name)
    yield from one_of(f"{path}.kind", kind, _SUBJECT_GROUPS)
    if kind in _SUBJECT_GROUPS:
        yield from one_of(f"{path}.apiGroup", subject.get("apiGroup", ""), [_SUBJECT_GROUPS[kind]])
    if kind == "ServiceAccount" and not namespaced and "namespace" not in subject:
        yield required(f"{path}.namespace")
