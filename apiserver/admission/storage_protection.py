"""StorageObjectInUseProtection: a finalizer keeps storage from going while it is in use. A controller removes it."""

from minik8s.api.volumes import ATTRIBUTES_CLASS_PROTECTION, CLAIM_PROTECTION, VOLUME_PROTECTION

from .chain import Attempt, Plugin

_FINALIZERS = {
    "persistentvolumeclaims": CLAIM_PROTECTION,
    "persistentvolumes": VOLUME_PROTECTION,
    "volumeattributesclasses.storage.k8s.io": ATTRIBUTES_CLASS_PROTECTION,
}


class StorageObjectInUseProtection(Plugin):
    resources = tuple(_FINALIZERS)

    def admit(self, attempt: Attempt) -> None:
        finalizers = attempt.obj["metadata"].setdefault("finalizers", [])
        if (finalizer := _FINALIZERS[attempt.call.kind.collection]) not in finalizers:
            finalizers.append(finalizer)
