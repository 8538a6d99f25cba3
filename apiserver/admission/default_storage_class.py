"""DefaultStorageClass: a claim that names no class gets the default one."""

from minik8s.api.objects import name_of
from minik8s.api.resources import STORAGE_CLASSES
from minik8s.api.volumes import default_class, wants_default_class

from .chain import Attempt, Plugin


class DefaultStorageClass(Plugin):
    resources = ("persistentvolumeclaims",)

    def admit(self, attempt: Attempt) -> None:
        claim = attempt.obj
        if wants_default_class(claim) and (default := default_class(attempt.call.registry.views(STORAGE_CLASSES))):
            claim["spec"]["storageClassName"] = name_of(default)
