"""Volume sources that name storage outside the API. Pods and PersistentVolumes have most of them in common."""

import re

from minik8s.api.names import dns_label, dns_subdomain
from minik8s.api.objects import Object

from ...registry.invalid import Errors, invalid, required
from ..field_rules import Check, between, choices, no_backsteps
from ..rules import if_set, must_follow, needs, validate_driver_name

DEAD_VOLUMES = {
    "photonPersistentDisk": "deprecated in v1.11, non-functional in v1.16+",
    "gitRepo": "deprecated in v1.11, and disabled by default in v1.33+",
    "scaleIO": "deprecated in v1.16, non-functional in v1.22+",
    "flocker": "deprecated in v1.22, non-functional in v1.25+",
    "storageos": "deprecated in v1.22, non-functional in v1.25+",
    "quobyte": "deprecated in v1.22, non-functional in v1.25+",
    "glusterfs": "deprecated in v1.25, non-functional in v1.26+",
    "cephfs": "deprecated in v1.28, non-functional in v1.31+",
    "rbd": "deprecated in v1.28, non-functional in v1.31+",
}
SPELLED_IN_ERRORS = {"gcePersistentDisk": "persistentDisk"}
_HOST_PATH_TYPES = ("", "BlockDevice", "CharDevice", "Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket")
_ISCSI_NAME = re.compile(r"iqn\.\d{4}-\d{2}\.[-.a-zA-Z0-9]+:[^,;*&$|\s]+|eui.[a-zA-Z0-9]{16}|naa.[a-zA-Z0-9]{32}")


def _requiring(*names: str) -> Check:
    return lambda source, path: needs(source, path, *names)


def _secret_is_named(source: Object, path: str, field: str = "secretRef") -> Errors:
    if field in source:
        yield from needs(source[field], f"{path}.{field}", "name")


def _host_path(source: Object, path: str) -> Errors:
    yield from needs(source, path, "path")
    if source["path"]:
        yield from no_backsteps(f"{path}.path", source["path"])
        yield from choices(source, path, {"type": _HOST_PATH_TYPES})


def _nfs(source: Object, path: str) -> Errors:
    yield from needs(source, path, "server", "path")
    if not source["path"].startswith("/"):
        yield invalid(f"{path}.path", source["path"], "must be an absolute path")


def _partitioned(name: str) -> Check:
    def check(source: Object, path: str) -> Errors:
        yield from needs(source, path, name)
        if not 0 <= source.get("partition", 0) <= 255:
            yield from between(f"{path}.partition", source["partition"], 1, 255)

    return check


def _iscsi_name(text: str) -> tuple[str, ...]:
    if not text.startswith(("iqn", "eui", "naa")):
        return ("must be valid format starting with iqn, eui, or naa",)
    return () if _ISCSI_NAME.fullmatch(text) else ("must be valid format",)


def _iscsi(source: Object, path: str) -> Errors:
    yield from needs(source, path, "targetPortal")
    yield from must_follow(_iscsi_name, f"{path}.iqn", source["iqn"])
    yield from between(f"{path}.lun", source["lun"], 0, 255)
    if ("chapAuthDiscovery" in source or "chapAuthSession" in source) and "secretRef" not in source:
        yield required(f"{path}.secretRef")
    yield from if_set(_iscsi_name, f"{path}.initiatorname", source.get("initiatorName"))


def _fibre_channel(source: Object, path: str) -> Errors:
    if "targetWWNs" not in source:
        if "wwids" not in source:
            yield required(f"{path}.targetWWNs", "must specify either targetWWNs or wwids, but not both")
        return
    if "wwids" in source:
        yield invalid(
            f"{path}.targetWWNs", source["targetWWNs"], "targetWWNs and wwids can not be specified simultaneously"
        )
    if "lun" not in source:
        yield required(f"{path}.lun", "lun is required if targetWWNs is specified")
    yield from between(f"{path}.lun", source.get("lun"), 0, 255)


def _flex(source: Object, path: str) -> Errors:
    yield from needs(source, path, "driver")
    for key in source.get("options", ()):
        if f".{key.partition('/')[0].lower()}".endswith((".kubernetes.io", ".k8s.io")):
            yield invalid(f"{path}.options[{key}]", key, "kubernetes.io and k8s.io namespaces are reserved")


def _flocker(source: Object, path: str) -> Errors:
    if not source:
        yield required(path, "one of datasetName and datasetUUID is required")
    elif len(source) > 1:
        yield invalid(path, "resource", "datasetName and datasetUUID can not be specified simultaneously")
    if "/" in source.get("datasetName", ""):
        yield invalid(f"{path}.datasetName", source["datasetName"], "must not contain '/'")


def _cinder(source: Object, path: str) -> Errors:
    yield from needs(source, path, "volumeID")
    yield from _secret_is_named(source, path)


def _quobyte(source: Object, path: str) -> Errors:
    detail = "must be a host:port pair or multiple pairs separated by commas"
    if not source["registry"]:
        yield required(f"{path}.registry", detail)
    elif len(source.get("tenant", "")) > 64:
        yield required(f"{path}.tenant", "must be a UUID and may not exceed a length of 64 characters")
    elif not all(re.fullmatch(r"(\[[^][]*\]|[^][:]*):[^][:]*", pair) for pair in source["registry"].split(",")):
        yield invalid(f"{path}.registry", source["registry"], detail)
    yield from needs(source, path, "volume")


def _azure_disk(source: Object, path: str) -> Errors:
    yield from needs(source, path, "diskName", "diskURI")
    allowed = {"cachingMode": ("None", "ReadOnly", "ReadWrite"), "kind": ("Dedicated", "Managed", "Shared")}
    yield from choices(source, path, allowed)
    if source["kind"] == "Managed":
        start = "/subscriptions/"
        form = f"{start}{{sub-id}}/resourcegroups/{{group-name}}/providers/microsoft.compute/disks/{{disk-id}}"
    else:
        start = "https://"
        form = f"{start}{{account-name}}.blob.core.windows.net/{{container-name}}/{{disk-name}}.vhd"
    if not source["diskURI"].startswith(start):
        yield from choices(source, path, {"diskURI": (form,)})


def _storage_os(source: Object, path: str) -> Errors:
    yield from must_follow(dns_label, f"{path}.volumeName", source.get("volumeName"))
    yield from if_set(dns_label, f"{path}.volumeNamespace", source.get("volumeNamespace"))
    yield from _secret_is_named(source, path)


def validate_inline_csi(source: Object, path: str) -> Errors:
    yield from validate_driver_name(f"{path}.driver", source["driver"])
    if (secret := source.get("nodePublishSecretRef")) is not None:
        yield from _secret_is_named(source, path, "nodePublishSecretRef")
        yield from if_set(dns_subdomain, f"{path}.name", secret.get("name"))


DISK_SOURCES: dict[str, Check] = {
    "hostPath": _host_path,
    "gcePersistentDisk": _partitioned("pdName"),
    "awsElasticBlockStore": _partitioned("volumeID"),
    "nfs": _nfs,
    "iscsi": _iscsi,
    "glusterfs": _requiring("endpoints", "path"),
    "flocker": _flocker,
    "rbd": _requiring("monitors", "image"),
    "cinder": _cinder,
    "cephfs": _requiring("monitors"),
    "quobyte": _quobyte,
    "fc": _fibre_channel,
    "flexVolume": _flex,
    "azureFile": _requiring("secretName", "shareName"),
    "vsphereVolume": _requiring("volumePath"),
    "photonPersistentDisk": _requiring("pdID"),
    "portworxVolume": _requiring("volumeID"),
    "azureDisk": _azure_disk,
    "storageos": _storage_os,
    "scaleIO": _requiring("gateway", "system", "volumeName"),
}
"""By the name of the field."""
