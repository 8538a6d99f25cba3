"""A pod's volumes."""

from collections.abc import Iterator
from functools import partial

from minik8s.api.names import dns_label, dns_subdomain
from minik8s.api.objects import Object

from ....registry.invalid import Errors, FieldError, duplicate, forbidden, invalid, required
from ....registry.metadata import validate_annotations, validate_labels
from ...field_rules import Check, descending
from ...rules import each, must_follow, needs
from ...storage.claim_spec import validate_claim_spec
from ...storage.disks import DISK_SOURCES, SPELLED_IN_ERRORS, validate_inline_csi
from .projections import validate_downward_api, validate_keyed, validate_projected


def _empty_dir(source: Object, path: str) -> Errors:
    if source.get("sizeLimit", "").startswith("-"):
        yield forbidden(f"{path}.sizeLimit", "SizeLimit field must be a valid resource quantity")


def _git_repo(source: Object, path: str) -> Errors:
    yield from needs(source, path, "repository")
    yield from descending(f"{path}.directory", source.get("directory", ""))


def _ephemeral(source: Object, path: str) -> Errors:
    path = f"{path}.volumeClaimTemplate"
    if (template := source.get("volumeClaimTemplate")) is None:
        yield required(path)
        return
    for name, value in template["metadata"].items():
        if name in ("labels", "annotations"):
            yield from (validate_labels if name == "labels" else validate_annotations)(value, f"{path}.metadata.{name}")
        else:
            yield forbidden(f"{path}.metadata.{name}", "cannot be set")
    yield from validate_claim_spec(template["spec"], f"{path}.spec")


_SOURCES: dict[str, Check] = DISK_SOURCES | {
    "emptyDir": _empty_dir,
    "gitRepo": _git_repo,
    "secret": partial(validate_keyed, name_field="secretName"),
    "configMap": validate_keyed,
    "downwardAPI": validate_downward_api,
    "projected": validate_projected,
    "persistentVolumeClaim": lambda source, path: needs(source, path, "claimName"),
    "csi": validate_inline_csi,
    "ephemeral": _ephemeral,
}
_PRECEDENCE = (
    *("emptyDir", "hostPath", "gitRepo", "gcePersistentDisk", "awsElasticBlockStore", "secret", "nfs", "iscsi"),
    *("glusterfs", "flocker", "persistentVolumeClaim", "rbd", "cinder", "cephfs", "quobyte", "downwardAPI", "fc"),
    *("flexVolume", "configMap", "azureFile", "vsphereVolume", "photonPersistentDisk", "portworxVolume"),
    *("azureDisk", "storageos", "projected", "scaleIO", "csi", "ephemeral"),
)
"""Of two sources in one volume, the later in this order is the one refused."""


def sort_volumes(spec: Object, path: str, pod_name: str) -> tuple[dict[str, Object], list[FieldError]]:
    """The volumes that containers can mount, by name, and what is wrong with the others."""
    usable: dict[str, Object] = {}
    errors: list[FieldError] = []
    for here, volume in each(spec, "volumes", path):
        found = list(_validate_volume(volume, here, pod_name))
        if volume["name"] in usable:
            found.append(duplicate(f"{here}.name", volume["name"]))
        if found:
            errors += found
        else:
            usable[volume["name"]] = volume
    if pod_name and (own := {f"{pod_name}-{v['name']}" for v in spec["volumes"] if "ephemeral" in v}):
        errors += _validate_own_claims(spec, path, own)
    return usable, errors


def _validate_volume(volume: Object, path: str, pod_name: str) -> Errors:
    first, *others = sorted(volume.keys() - {"name"}, key=_PRECEDENCE.index) or [""]
    if first:
        yield from _SOURCES[first](volume[first], f"{path}.{SPELLED_IN_ERRORS.get(first, first)}")
    else:
        yield required(path, "must specify a volume type")
    for other in others:
        yield forbidden(f"{path}.{other}", "may not specify more than 1 volume type")
    name = volume["name"]
    if first == "ephemeral" and pod_name and name:
        for complaint in dns_subdomain(f"{pod_name}-{name}"):
            yield invalid(f"{path}.name", name, f'PVC name "{pod_name}-{name}": {complaint}')
    if "initiatorName" in volume.get("iscsi", ()) and len(f"{name}:{volume['iscsi']['targetPortal']}") > 64:
        detail = "Total length of <volume name>:<iscsi.targetPortal> must be under 64 characters"
        yield invalid(f"{path}.name", name, f"{detail} if iscsi.initiatorName is specified.")
    yield from must_follow(dns_label, f"{path}.name", name)


def _validate_own_claims(spec: Object, path: str, own: set[str]) -> Iterator[FieldError]:
    for here, volume in each(spec, "volumes", path):
        if (claim := volume.get("persistentVolumeClaim", {}).get("claimName")) in own:
            detail = "must not reference a PVC that gets created for an ephemeral volume"
            yield invalid(f"{here}.persistentVolumeClaim.claimName", claim, detail)
