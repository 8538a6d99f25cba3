"""A rich, valid object of each storage and device kind."""

from minik8s.api import resources as r
from minik8s.api.resources import Resource
from tests.differential.kind_checks import Example, empty_is_absent, named
from tests.differential.network_examples import SELECTOR

ON_NODE = {"nodeSelectorTerms": [{"matchExpressions": [{"key": "zone", "operator": "In", "values": ["a"]}]}]}
CSI = {"driver": "csi.example.com", "volumeHandle": "v1", "nodePublishSecretRef": {"name": "s", "namespace": "n"}}
OPAQUE = {"opaque": {"driver": "gpu.example.com", "parameters": {"mode": "fast"}}}
DEVICE_SELECTORS = [{"cel": {"expression": 'device.driver == "gpu.example.com"'}}]
DEVICES = {
    "requests": [
        {"name": "gpu", "exactly": {"deviceClassName": "gpu", "selectors": DEVICE_SELECTORS}},
        {"name": "nic", "firstAvailable": [{"name": "fast", "deviceClassName": "nic"}]},
    ],
    "constraints": [{"requests": ["gpu", "nic/fast"], "matchAttribute": "example.com/numa"}],
    "config": [OPAQUE],
}
ALLOCATED = {
    "allocation": {"devices": {"results": [{"request": "gpu", "driver": "a.io", "pool": "p", "device": "d"}]}},
    "reservedFor": [{"resource": "pods", "name": "a", "uid": "1"}],
}
NOT_COMPILED = {r"[eE]xpression\b": "CEL expressions that are never run are not compiled"}
DEVICE_DIFFERENCES = (
    NOT_COMPILED
    | empty_is_absent("requests", "devices")
    | {
        "tolerations|distinctAttribute|binding|shareID|consumedCapacity|requestPolicy": "gated, yet partly kept",
        "adminAccess": "it is checked before the rest, and only in the spec",
        r"matchAttribute.*/abs": "the real server takes any name that has several slashes",
        r"^spec.metadata = .*('uid'|\[\])": "the real server misspells uid, and refuses empty lists",
        r"status.devices = .*(data|Data)": "what a driver reports of a device is not checked",
    }
)
SECOND_SOURCE = {"spec.(cephfs|flexVolume|storageos) = ": "the real server names these otherwise, or lets them pass"}


def storage(plural, kind, *, namespaced=False):
    return Resource("storage.k8s.io", "v1", plural, kind, namespaced)


def devices(plural, kind, *, namespaced=False):
    return Resource("resource.k8s.io", "v1", plural, kind, namespaced)


def volume(**spec):
    return named("data", spec={"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"]} | spec)


def claim(size="1Gi", **spec):
    return named("data", spec={"resources": {"requests": {"storage": size}}, "accessModes": ["ReadWriteOnce"]} | spec)


BOUND = {"phase": "Bound", "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}}
SECRET = {"secretRef": {"name": "s", "namespace": "n"}}
SOURCES = {
    "hostPath": {"path": "/data"},
    "nfs": {"server": "files", "path": "/"},
    "csi": CSI,
    "iscsi": {"targetPortal": "192.0.2.1", "iqn": "iqn.2001-04.com.example:disk", "chapAuthSession": True} | SECRET,
    "fc": {"wwids": ["a"]},
    "gcePersistentDisk": {"pdName": "a"},
    "awsElasticBlockStore": {"volumeID": "a"},
    "azureFile": {"secretName": "s", "shareName": "a"},
    "azureDisk": {"diskName": "a", "diskURI": "https://example.com/a"},
    "glusterfs": {"endpoints": "e", "path": "p"},
    "rbd": {"monitors": ["a"], "image": "i"} | SECRET,
    "cephfs": {"monitors": ["a"]} | SECRET,
    "cinder": {"volumeID": "a"} | SECRET,
    "flexVolume": {"driver": "a/b"} | SECRET,
    "scaleIO": {"gateway": "g", "system": "s", "volumeName": "v"} | SECRET,
    "storageos": {"volumeName": "v"} | SECRET,
}
RESOURCE_SLICES = devices("resourceslices", "ResourceSlice")
EXAMPLES = [
    Example(
        r.PERSISTENT_VOLUMES,
        volume(hostPath={"path": "/data"}, storageClassName="manual", claimRef={"namespace": "a", "name": "b"}),
        {"phase": "Bound", "reason": "Why"},
        depth=0,
        known=SECOND_SOURCE,
    ),
    Example(
        r.PERSISTENT_VOLUMES,
        volume(local={"path": "/mnt"}, nodeAffinity={"required": ON_NODE}),
        label="local",
        depth=0,
        known=SECOND_SOURCE | {"0.key (removed|= '')": "the real server overlooks this change of an immutable field"},
    ),
    Example(
        r.PERSISTENT_VOLUMES,
        volume(csi=CSI, volumeAttributesClassName="fast"),
        label="csi",
        depth=0,
        known=SECOND_SOURCE,
    ),
    Example(r.PERSISTENT_VOLUME_CLAIMS, claim(selector=SELECTOR), label="pending"),
    Example(
        r.PERSISTENT_VOLUME_CLAIMS,
        claim(storageClassName="", volumeName="v", dataSource={"kind": "PersistentVolumeClaim", "name": "old"}),
        BOUND,
        known=empty_is_absent("requests"),
    ),
    Example(
        r.STORAGE_CLASSES,
        named(
            "fast",
            provisioner="example.com/Disk",
            parameters={"type": "ssd"},
            allowedTopologies=[{"matchLabelExpressions": [{"key": "zone", "values": ["a"]}]}],
        ),
    ),
    Example(
        storage("volumeattributesclasses", "VolumeAttributesClass"),
        named("fast", driverName="csi.example.com", parameters={"iops": "500"}),
    ),
    Example(storage("csidrivers", "CSIDriver"), named("csi.example.com", spec={"tokenRequests": [{"audience": "a"}]})),
    Example(
        storage("csinodes", "CSINode"),
        named("n", spec={"drivers": [{"name": "csi.example.com", "nodeID": "n", "topologyKeys": ["zone"]}]}),
        known=empty_is_absent("drivers", "topologyKeys"),
    ),
    Example(
        storage("csistoragecapacities", "CSIStorageCapacity", namespaced=True),
        named("room", storageClassName="fast", capacity="1Ti", nodeTopology=SELECTOR),
    ),
    Example(
        storage("volumeattachments", "VolumeAttachment"),
        named("a", spec={"attacher": "csi.example.com", "nodeName": "n", "source": {"persistentVolumeName": "v"}}),
        {"attached": True, "attachError": {"message": "no"}},
        depth=0,
    ),
    Example(
        devices("deviceclasses", "DeviceClass"),
        named("gpu", spec={"selectors": DEVICE_SELECTORS, "config": [OPAQUE]}),
        known=NOT_COMPILED,
    ),
    Example(
        devices("resourceclaims", "ResourceClaim", namespaced=True),
        named("gpu", spec={"devices": DEVICES}),
        ALLOCATED,
        known=DEVICE_DIFFERENCES,
    ),
    Example(
        devices("resourceclaimtemplates", "ResourceClaimTemplate", namespaced=True),
        named("gpu", spec={"spec": {"devices": {"requests": DEVICES["requests"][:1]}}}),
        known=DEVICE_DIFFERENCES,
    ),
    Example(
        RESOURCE_SLICES,
        named(
            "gpus",
            spec={
                "driver": "gpu.example.com",
                "nodeName": "n",
                "pool": {"name": "a/b", "generation": 1, "resourceSliceCount": 1},
                "devices": [
                    {"name": "d", "attributes": {"v": {"version": "1.2.3"}}, "capacity": {"memory": {"value": "1Gi"}}}
                ],
            },
        ),
        known=DEVICE_DIFFERENCES
        | {r"devices.0.(all|node|taints|binds)|Counters|perDevice": "dropped, yet counted as a change"},
    ),
]
