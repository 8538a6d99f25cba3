"""What a pod's spec holds where its author said nothing."""

import re
from functools import lru_cache

from minik8s.api.objects import Object

from ....schema.defaults import default_values, defaults_for

_NAME = r"[a-z0-9]++(?:(?:[._]|__|-++)[a-z0-9]++)*"
_HOST = r"(?:[a-zA-Z0-9][-a-zA-Z0-9]*+(?:\.[a-zA-Z0-9][-a-zA-Z0-9]*+)*+|\[[a-fA-F0-9:]++\])(?::[0-9]++)?"
_DIGEST = "sha256:[a-f0-9]{64}|sha384:[a-f0-9]{96}|sha512:[a-f0-9]{128}"
_IMAGE = re.compile(
    rf"(?P<name>(?:{_HOST}/)?{_NAME}(?:/{_NAME})*)(?::(?P<tag>\w[\w.-]{{0,127}}))?(?:@(?P<digest>{_DIGEST}))?", re.ASCII
)
_LONGEST_NAME = 255

default_values(
    "core.v1.PodSpec",
    restartPolicy="Always",
    terminationGracePeriodSeconds=30,
    dnsPolicy="ClusterFirst",
    securityContext={},
    schedulerName="default-scheduler",
)
for _type in ("Container", "EphemeralContainer"):
    default_values(f"core.v1.{_type}", terminationMessagePath="/dev/termination-log", terminationMessagePolicy="File")
for _type in ("Secret", "ConfigMap", "DownwardAPI", "Projected"):
    default_values(f"core.v1.{_type}VolumeSource", defaultMode=0o644)
default_values("core.v1.Probe", timeoutSeconds=1, periodSeconds=10, successThreshold=1, failureThreshold=3)
default_values("core.v1.HTTPGetAction", path="/", scheme="HTTP")
default_values("core.v1.GRPCAction", service="")
default_values("core.v1.ObjectFieldSelector", apiVersion="v1")
default_values("core.v1.FileKeySelector", optional=False)
default_values("core.v1.ServiceAccountTokenProjection", expirationSeconds=3600)
default_values("core.v1.HostPathVolumeSource", type="")
default_values("core.v1.AzureDiskVolumeSource", readOnly=False)


@defaults_for("core.v1.PodSpec")
def _mirror_service_account(spec: Object) -> None:
    """`serviceAccount` is the old name of the field, and always shows the same."""
    if name := spec.get("serviceAccountName") or spec.get("serviceAccount"):
        spec["serviceAccountName"] = spec["serviceAccount"] = name


@defaults_for("core.v1.Volume")
def _empty_dir_unless_told(volume: Object) -> None:
    if len(volume) == 1:
        volume["emptyDir"] = {}


@defaults_for("core.v1.Container", "core.v1.EphemeralContainer")
def _choose_pull_policy(container: Object) -> None:
    if "imagePullPolicy" not in container:
        image = container.get("image", "")
        container["imagePullPolicy"] = "Always" if len(image) < 1000 and _means_latest(image) else "IfNotPresent"


@lru_cache(maxsize=1024)
def _means_latest(image: str) -> bool:
    match = _IMAGE.fullmatch(image)
    if not match or len(match["name"]) > _LONGEST_NAME:
        return False
    return match["tag"] == "latest" or not (match["tag"] or match["digest"])
