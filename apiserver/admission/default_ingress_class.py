"""DefaultIngressClass: an Ingress that names no class gets the default one."""

from minik8s.api.objects import annotations_of, name_of
from minik8s.api.resources import INGRESS_CLASSES, INGRESSES

from .chain import Attempt, Plugin

IS_DEFAULT, LEGACY_CLASS = "ingressclass.kubernetes.io/is-default-class", "kubernetes.io/ingress.class"


class DefaultIngressClass(Plugin):
    resources = (str(INGRESSES),)

    def admit(self, attempt: Attempt) -> None:
        """Of several defaults the newest counts, and of those the first by name."""
        ingress = attempt.obj
        if "ingressClassName" in ingress["spec"] or LEGACY_CLASS in annotations_of(ingress):
            return
        classes = attempt.call.registry.views(INGRESS_CLASSES)
        if defaults := [found for found in classes if annotations_of(found).get(IS_DEFAULT) == "true"]:
            newest = max(defaults, key=lambda found: found["metadata"]["creationTimestamp"])
            ingress["spec"]["ingressClassName"] = name_of(newest)
