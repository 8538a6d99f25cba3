"""What a kubelet, or anyone else, may report of a pod."""

from minik8s.api.names import dns_subdomain, qualified_name
from minik8s.api.objects import Object
from minik8s.api.pods import is_sidecar

from ....registry.invalid import Errors, duplicate, forbidden, invalid
from ....registry.metadata import follows
from ...address_rules import family_of, validate_ip
from ...field_rules import LARGEST_INT32, between
from ...rules import each, if_set, immutable

STATUS_LISTS = ("containerStatuses", "initContainerStatuses", "ephemeralContainerStatuses")
_OWN_CONDITIONS = frozenset({"PodScheduled", "Ready", "Initialized", "ContainersReady", "PodReadyToStartContainers"})


def prepare_status(status: Object, old: Object) -> None:
    status.setdefault("qosClass", old["qosClass"])
    status.pop("extendedResourceClaimStatus", None)
    for name in STATUS_LISTS:
        for container in status.get(name, ()):
            container.pop("allocatedResourcesStatus", None)
    # A client that does not know of observedGeneration must not erase it.
    if "observedGeneration" in old:
        status.setdefault("observedGeneration", old["observedGeneration"])
    observed = {c["type"]: c["observedGeneration"] for c in old.get("conditions", ()) if "observedGeneration" in c}
    for condition in status.get("conditions", ()) if observed else ():
        if condition["type"] in observed:
            condition.setdefault("observedGeneration", observed[condition["type"]])


def validate_status(pod: Object, old: Object) -> Errors:
    status, before = pod["status"], old["status"]
    for index, condition in enumerate(status.get("conditions", ())):
        if condition["type"] not in _OWN_CONDITIONS:
            yield from follows(qualified_name, f"status.conditions[{index}].Type", condition["type"])
        yield from _validate_observed(condition, f"status.conditions[{index}]")
    yield from if_set(dns_subdomain, "status.nominatedNodeName", status.get("nominatedNodeName"))
    yield from _validate_observed(status, "status")
    yield from immutable("status.qosClass", status["qosClass"], before["qosClass"])
    for name in STATUS_LISTS:
        if name in status and status[name] != before.get(name):
            yield from _validate_containers(pod, before, name)
    if "resourceClaimStatuses" in status:
        yield from _validate_claims(pod)
    for name in ("podIPs", "hostIPs"):
        if name in status and status[name] != before.get(name):
            yield from _validate_addresses(status, name)
    if "hostIPs" in status and (first := status["hostIPs"][0]["ip"]) != status.get("hostIP", ""):
        yield invalid("status.hostIPs[0].ip", first, "must be equal to `hostIP`")


def _validate_observed(holder: Object, path: str) -> Errors:
    if holder.get("observedGeneration", 0) < 0:
        yield invalid(f"{path}.observedGeneration", holder["observedGeneration"], "must be a non-negative integer")


def _ended_for_good(spec: Object, status: Object, which: str) -> set[str]:
    """The names of the containers in one list of statuses that have ended and will not be restarted."""
    policy = "Never" if which == "ephemeralContainerStatuses" else spec["restartPolicy"]
    ended = {
        container["name"]
        for container in status.get(which, ())
        if (end := container["state"].get("terminated"))
        and (policy == "Never" or (policy == "OnFailure" and not end["exitCode"]))
    }
    if ended and which == "initContainerStatuses":
        ended -= {container["name"] for container in spec.get("initContainers", ()) if is_sidecar(container)}
    return ended


def _validate_containers(pod: Object, before: Object, which: str) -> Errors:
    final = _ended_for_good(pod["spec"], before, which)
    for here, status in each(pod["status"], which, "status"):
        if status["name"] in final and "terminated" not in status["state"]:
            yield forbidden(f"{here}.state", "may not be transitioned to non-terminated state")
        if user := status.get("user", {}).get("linux"):
            yield from _validate_user(user, f"{here}.user.linux", pod["spec"])


def _validate_user(user: Object, path: str, spec: Object) -> Errors:
    if spec.get("os", {}).get("name") == "windows":
        yield forbidden(path, "cannot be set for a windows pod")
        return
    for here, number in (
        (f"{path}.uid", user["uid"]),
        (f"{path}.gid", user["gid"]),
        *each(user, "supplementalGroups", path),
    ):
        yield from between(here, number, 0, LARGEST_INT32)


def _validate_claims(pod: Object) -> Errors:
    declared, seen = {claim["name"] for claim in pod["spec"].get("resourceClaims", ())}, set()
    for here, claim in each(pod["status"], "resourceClaimStatuses", "status"):
        if claim["name"] not in declared:
            yield invalid(f"{here}.name", claim["name"], "must match the name of an entry in `spec.resourceClaims`")
        if claim["name"] in seen:
            yield duplicate(f"{here}.name", claim["name"])
        seen.add(claim["name"])
        yield from if_set(dns_subdomain, f"{here}.name", claim.get("resourceClaimName"))


def _validate_addresses(status: Object, name: str) -> Errors:
    for here, entry in each(status, name, "status"):
        yield from validate_ip(here, entry["ip"])
    families = [family_of(entry["ip"]) for entry in status[name]]
    if len(families) > 1 and None not in families and (len(families) > 2 or families[0] == families[1]):
        yield invalid(f"status.{name}", status[name], "may specify no more than one IP for each IP family")
