"""Volumes, claims and classes as the API server would store them, for tests that need no cluster."""


def _stored(kind, metadata, spec, phase):
    spec = {"accessModes": ["ReadWriteOnce"], "volumeMode": "Filesystem", **spec}
    spec = {field: value for field, value in spec.items() if value is not None}
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": spec, "status": {"phase": phase}}


def volume(name="v", size="1Gi", phase="Available", metadata=(), policy="Retain", **spec):
    spec = {"capacity": {"storage": size}, "persistentVolumeReclaimPolicy": policy, **spec}
    return _stored("PersistentVolume", {"name": name, "uid": f"{name}-uid", **dict(metadata)}, spec, phase)


def claim(name="c", size="1Gi", phase="Pending", metadata=(), **spec):
    metadata = {"namespace": "shop", "name": name, "uid": f"{name}-uid", **dict(metadata)}
    return _stored("PersistentVolumeClaim", metadata, {"resources": {"requests": {"storage": size}}, **spec}, phase)


def storage_class(name="fast", provisioner="example.com/disk", metadata=(), **fields):
    metadata = {"name": name, "creationTimestamp": "2030-01-01T00:00:00Z", **dict(metadata)}
    return {"metadata": metadata, "provisioner": provisioner, "reclaimPolicy": "Delete", **fields}


BY_NAME = {"namespace": "shop", "name": "c"}
BY_UID = BY_NAME | {"uid": "c-uid"}
DELETING = {"deletionTimestamp": "2030-01-01T00:00:00Z"}
