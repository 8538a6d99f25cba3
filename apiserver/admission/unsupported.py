"""Nothing is silently ignored: a write that asks for what minik8s stores but does not act on gets a warning.

docs/compatibility.md has the same table, and a test keeps the two alike.
"""

from collections.abc import Callable
from typing import NamedTuple

from minik8s.api.objects import Object, annotations_of, dig
from minik8s.api.volumes import HOSTPATH_PROVISIONER

from .chain import Attempt, Plugin


class Gap(NamedTuple):
    resources: tuple[str, ...]
    warning: str
    applies: Callable[[Object], object] = bool


def _in(group: str, *plurals: str) -> tuple[str, ...]:
    return tuple(f"{plural}.{group}" for plural in plurals)


def _pod_spec(obj: Object) -> Object:
    spec: Object = dig(obj, "spec", "jobTemplate", "spec") or obj["spec"]
    return dig(spec, "template", "spec") or spec


def _is_unknown_to_the_proxy(annotation: str) -> bool:
    prefix, _, name = annotation.partition("/")
    known = "rewrite-target", "use-regex", "ssl-redirect", "force-ssl-redirect"
    return prefix == "nginx.ingress.kubernetes.io" and name not in known


def _asks_more_than_routing(route: Object) -> bool:
    """Users may install definitions of their own, so nothing is assumed of a route's shape."""
    rules = _maps(dig(route, "spec", "rules") if isinstance(route.get("spec"), dict) else None)
    holders = [*rules, *(backend for rule in rules for backend in _maps(rule.get("backendRefs")))]
    filters = [entry.get("type") for holder in holders for entry in _maps(holder.get("filters"))]
    return any(rule.get("timeouts") for rule in rules) or "RequestMirror" in filters or "ExtensionRef" in filters


def _maps(value: object) -> list[Object]:
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


_ADMISSION = "admissionregistration.k8s.io"
_ROLLBACK = "deprecated.deployment.rollback.to"
_PODS_AND_WORKLOADS = (
    "pods",
    "replicationcontrollers",
    *_in("apps", "deployments", "replicasets", "statefulsets", "daemonsets"),
    *_in("batch", "jobs", "cronjobs"),
)
_MOUNTED = {
    "name",
    "configMap",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "hostPath",
    "nfs",
    "persistentVolumeClaim",
    "projected",
    "secret",
}

GAPS = (
    Gap(
        _in(_ADMISSION, "mutatingwebhookconfigurations", "validatingwebhookconfigurations"),
        "admission webhooks are never called",
    ),
    Gap(
        _in(_ADMISSION, "validatingadmissionpolicies", "validatingadmissionpolicybindings"),
        "admission policies are not enforced",
    ),
    Gap(
        _in("apiextensions.k8s.io", "customresourcedefinitions"),
        "conversion webhooks are never called, so versions differ only in apiVersion",
        lambda definition: definition["spec"]["conversion"]["strategy"] == "Webhook",
    ),
    Gap(
        _in("apiregistration.k8s.io", "apiservices"),
        "aggregated APIs are not served",
        lambda api: dig(api, "spec", "service"),
    ),
    Gap(
        _in("flowcontrol.apiserver.k8s.io", "flowschemas", "prioritylevelconfigurations"),
        "requests are not queued or limited by priority",
    ),
    Gap(
        _in("networking.k8s.io", "ingresses"),
        "of ingress-nginx's annotations, only rewrite-target, use-regex and the two for SSL redirects are followed",
        lambda ingress: any(map(_is_unknown_to_the_proxy, annotations_of(ingress))),
    ),
    Gap(
        _in("gateway.networking.k8s.io", "httproutes"),
        "a route's timeouts, mirrors and extension filters have no effect",
        _asks_more_than_routing,
    ),
    Gap(
        _in("apps", "deployments"),
        f"the annotation {_ROLLBACK} rolls nothing back; use kubectl rollout undo",
        lambda deployment: _ROLLBACK in annotations_of(deployment),
    ),
    Gap(
        _in("autoscaling", "horizontalpodautoscalers"),
        "there are no custom or external metrics, only those of CPU and memory",
        lambda hpa: any(m["type"] in ("Pods", "Object", "External") for m in hpa["spec"].get("metrics", ())),
    ),
    Gap(
        _in("resource.k8s.io", "deviceclasses", "resourceclaims", "resourceclaimtemplates", "resourceslices"),
        "devices are not allocated",
    ),
    Gap(
        _PODS_AND_WORKLOADS,
        "a pod's resourceClaims are not allocated",
        lambda obj: _pod_spec(obj).get("resourceClaims"),
    ),
    Gap(
        _PODS_AND_WORKLOADS,
        "in-line csi, image, gitRepo and disk volumes are not mounted, so the pod will not start",
        lambda obj: any(volume.keys() - _MOUNTED for volume in _pod_spec(obj).get("volumes") or ()),
    ),
    Gap(
        _in(
            "storage.k8s.io",
            "csidrivers",
            "csinodes",
            "csistoragecapacities",
            "volumeattachments",
            "volumeattributesclasses",
        ),
        "there are no CSI drivers, and volumes are not attached",
    ),
    Gap(
        _in("storage.k8s.io", "storageclasses"),
        f"only the provisioner {HOSTPATH_PROVISIONER} makes volumes",
        lambda class_: class_["provisioner"] not in (HOSTPATH_PROVISIONER, "kubernetes.io/no-provisioner"),
    ),
    Gap(
        ("persistentvolumeclaims",),
        "a claim's dataSource is not copied",
        lambda claim: "dataSource" in claim["spec"] or "dataSourceRef" in claim["spec"],
    ),
    Gap(
        _in("networking.k8s.io", "servicecidrs"),
        "Services get no IPv6 addresses",
        lambda cidr: any(":" in network for network in cidr["spec"].get("cidrs", ())),
    ),
)
PREFIX = "minik8s stores this but does not act on it: "


class Unsupported(Plugin):
    resources = frozenset(resource for gap in GAPS for resource in gap.resources)
    operations = ("CREATE", "UPDATE")

    def validate(self, attempt: Attempt) -> None:
        for gap in _BY_RESOURCE[attempt.call.kind.collection]:
            if gap.applies(attempt.obj):
                attempt.call.warn(PREFIX + gap.warning)


_BY_RESOURCE = {resource: [gap for gap in GAPS if resource in gap.resources] for resource in Unsupported.resources}
