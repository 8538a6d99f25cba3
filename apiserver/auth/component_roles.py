"""What the components of minik8s may do, beyond what the default roles give them.

The scheduler needs nothing more. All controllers share one identity, so it gets the default roles of the few
controllers that act on every kind, and a role for what the others create. The admission plugin NodeRestriction
narrows what the kubelet may write.
"""

from minik8s.api.nodes import LEASE_NAMESPACE
from minik8s.api.objects import Object
from minik8s.api.resources import CLUSTER_ROLES
from minik8s.api.streams import KUBELET_GROUP, REGISTRATION_PATH

_MANAGER = {"kind": "User", "name": "system:kube-controller-manager"}
_KUBELETS = {"kind": "Group", "name": KUBELET_GROUP}


def _rule(verbs: str, group: str, resources: str) -> Object:
    return {"verbs": verbs.split(), "apiGroups": [group], "resources": resources.split()}


def _scoped(kind: str, namespace: str) -> str:
    return kind if namespace else f"Cluster{kind}"


def _object(kind: str, name: str, namespace: str, **fields: object) -> Object:
    metadata = {
        "name": name,
        **({"namespace": namespace} if namespace else {}),
        "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"},
        "annotations": {"rbac.authorization.kubernetes.io/autoupdate": "true"},
    }
    return {"apiVersion": CLUSTER_ROLES.api_version, "kind": _scoped(kind, namespace), "metadata": metadata, **fields}


def _binding(name: str, role: str, subject: Object, namespace: str = "") -> Object:
    group = {"apiGroup": CLUSTER_ROLES.group}
    reference = group | {"kind": _scoped("Role", namespace), "name": role}
    return _object("RoleBinding", name, namespace, subjects=[subject | group], roleRef=reference)


def _granted(name: str, subject: Object, *rules: Object, namespace: str = "") -> list[Object]:
    return [_object("Role", name, namespace, rules=list(rules)), _binding(name, name, subject, namespace)]


_SHARED_CONTROLLERS = (
    "generic-garbage-collector",
    "namespace-controller",
    "clusterrole-aggregation-controller",
    "certificate-controller",
    "horizontal-pod-autoscaler",
)

COMPONENT_ROLES: list[Object] = [
    *(_binding(f"minik8s:controller:{name}", f"system:controller:{name}", _MANAGER) for name in _SHARED_CONTROLLERS),
    *_granted(
        "minik8s:controller-manager",
        _MANAGER,
        _rule("create", "", "configmaps endpoints persistentvolumeclaims persistentvolumes pods"),
        _rule("create", "apps", "controllerrevisions replicasets"),
        _rule("create", "batch", "jobs"),
        _rule("create", "discovery.k8s.io", "endpointslices"),
    ),
    *_granted(
        "minik8s:kubelet",
        _KUBELETS,
        _rule("create get list patch watch", "", "nodes"),
        _rule("create delete get list watch", "", "pods"),
        _rule("patch update", "", "nodes/status pods/status"),
        _rule("create patch", "", "events"),
        _rule("get list watch", "", "configmaps persistentvolumeclaims persistentvolumes secrets"),
        _rule("create", "", "serviceaccounts/token"),
        {"verbs": ["put"], "nonResourceURLs": [REGISTRATION_PATH]},
        # It also does the work of kube-proxy, a network plugin and an ingress proxy.
        _rule("list watch", "", "namespaces services"),
        _rule("list watch", "discovery.k8s.io", "endpointslices"),
        _rule("list watch", "networking.k8s.io", "ingressclasses ingresses networkpolicies"),
        _rule("list watch", "gateway.networking.k8s.io", "gatewayclasses gateways httproutes referencegrants"),
    ),
    *_granted(
        "minik8s:kubelet",
        _KUBELETS,
        _rule("create get patch", "coordination.k8s.io", "leases"),
        namespace=LEASE_NAMESPACE,
    ),
]
