"""What a Pod gets beyond the defaults of a template."""

from minik8s.api.objects import Object

from ....schema.defaults import defaults_for
from ..podspec.parts import LASTING, containers_of
from ..podspec.resources import container_totals


@defaults_for("core.v1.Pod")
def _default_pod(pod: Object) -> None:
    spec = pod["spec"]
    spec.setdefault("enableServiceLinks", True)
    if spec["terminationGracePeriodSeconds"] < 0:
        spec["terminationGracePeriodSeconds"] = 1
    for container in containers_of(spec, LASTING):
        if "limits" in (resources := container["resources"]):
            resources["requests"] = resources["limits"] | resources.get("requests", {})
        if "hostNetwork" in spec:
            for port in container.get("ports", ()):
                if port["containerPort"]:
                    port.setdefault("hostPort", port["containerPort"])
    if spec.get("resources"):
        _default_pod_resources(spec)


def _default_pod_resources(spec: Object) -> None:
    """A pod with limits of its own requests what its containers do or, where they ask nothing, its limit."""
    resources = spec["resources"]
    if "limits" not in resources and "requests" not in resources:
        return
    for name, amount in container_totals(spec, "limits").items():
        if name.startswith("hugepages-") and name not in resources.get("requests", ()):
            resources.setdefault("limits", {}).setdefault(name, amount)
    if "limits" in resources:
        limits = {n: v for n, v in resources["limits"].items() if n in ("cpu", "memory") or n.startswith("hugepages-")}
        asked = {n: v for n, v in container_totals(spec, "requests").items() if n in ("cpu", "memory")}
        if requests := limits | asked | resources.get("requests", {}):
            resources["requests"] = requests


@defaults_for("core.v1.PodStatus")
def _mirror_addresses(status: Object) -> None:
    """`podIP` is the first of `podIPs`, and wins where they disagree."""
    if "podIPs" in status:
        if status.setdefault("podIP", status["podIPs"][0]["ip"]) != status["podIPs"][0]["ip"]:
            status["podIPs"] = [{"ip": status["podIP"]}]
        if not status["podIP"]:
            del status["podIP"]
    elif "podIP" in status:
        status["podIPs"] = [{"ip": status["podIP"]}]
