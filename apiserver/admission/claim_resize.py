"""PersistentVolumeClaimResize: a claim may grow only if its StorageClass allows it."""

from minik8s.api.objects import Key
from minik8s.api.resources import STORAGE_CLASSES
from minik8s.api.volumes import class_of, requested_size

from .chain import Attempt, Plugin
from .refusal import refusal


class PersistentVolumeClaimResize(Plugin):
    resources = ("persistentvolumeclaims",)
    operations = ("UPDATE",)

    def validate(self, attempt: Attempt) -> None:
        claim, old = attempt.obj, attempt.old
        if old is None or requested_size(claim) <= requested_size(old):
            return
        if old["status"].get("phase") != "Bound":
            raise refusal(attempt, "Only bound persistent volume claims can be expanded")
        storage_class = attempt.call.registry.view(STORAGE_CLASSES, Key("", class_of(claim))) or {}
        if class_of(claim) != class_of(old) or not storage_class.get("allowVolumeExpansion"):
            why = "the storageclass that provisions the pvc must support resize"
            raise refusal(attempt, f"only dynamically provisioned pvc can be resized and {why}")
