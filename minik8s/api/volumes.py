"""Which PersistentVolume suits a claim. The binder and the scheduler both decide by these rules."""

from collections.abc import Iterable

from .nodes import matches_any_term
from .objects import (
    Key,
    Object,
    annotations_of,
    dig,
    is_deleting,
    key_of,
    labels_of,
    name_of,
    reference_to,
    uid_of,
)
from .quantity import milli
from .selectors import from_label_selector

HOSTPATH_PROVISIONER = "minik8s.io/hostpath"
NO_PROVISIONER = "kubernetes.io/no-provisioner"

BIND_COMPLETED = "pv.kubernetes.io/bind-completed"
BOUND_BY_CONTROLLER = "pv.kubernetes.io/bound-by-controller"
"""Marks a reference between a volume and a claim that the cluster chose, and not the user."""
PROVISIONED_BY = "pv.kubernetes.io/provisioned-by"
SELECTED_NODE = "volume.kubernetes.io/selected-node"
"""The scheduler puts it on a claim that waits for its first consumer, and provisioning then begins."""
DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class"
CLAIM_PROTECTION, VOLUME_PROTECTION = "kubernetes.io/pvc-protection", "kubernetes.io/pv-protection"
ATTRIBUTES_CLASS_PROTECTION = "kubernetes.io/vac-protection"

BETA_CLASS = "volume.beta.kubernetes.io/storage-class"
_BETA_DEFAULT_CLASS = "storageclass.beta.kubernetes.io/is-default-class"


def class_of(claim_or_volume: Object) -> str:
    """The name of its StorageClass, or the empty string. The old annotation wins over the field."""
    field: str = claim_or_volume["spec"].get("storageClassName") or ""
    return annotations_of(claim_or_volume).get(BETA_CLASS, field)


def wants_default_class(claim: Object) -> bool:
    """An empty class name asks for no class. Only a missing one asks for the default."""
    return claim["spec"].get("storageClassName") is None and BETA_CLASS not in annotations_of(claim)


def is_default_class(storage_class: Object) -> bool:
    return any(annotations_of(storage_class).get(key) == "true" for key in (DEFAULT_CLASS, _BETA_DEFAULT_CLASS))


def default_class(classes: Iterable[Object]) -> Object | None:
    """Of several defaults the newest counts, and of those the first by name."""
    defaults = sorted(filter(is_default_class, classes), key=name_of)
    return max(defaults, key=lambda storage_class: storage_class["metadata"]["creationTimestamp"], default=None)


def waits_for_consumer(storage_class: Object | None) -> bool:
    return storage_class is not None and storage_class.get("volumeBindingMode") == "WaitForFirstConsumer"


def requested_size(claim: Object) -> int:
    """In thousandths of a byte, as is `capacity_of`."""
    return milli(dig(claim, "spec", "resources", "requests", "storage", default="0"))


def capacity_of(volume: Object) -> int:
    return milli(dig(volume, "spec", "capacity", "storage", default="0"))


def claim_name(pod: Object, pod_volume: Object) -> str | None:
    """The claim behind an entry of a pod's `volumes`, if it has one."""
    if "ephemeral" in pod_volume:
        return f"{name_of(pod)}-{pod_volume['name']}"
    name: str | None = dig(pod_volume, "persistentVolumeClaim", "claimName")
    return name


def claims_of(pod: Object) -> list[Key]:
    """All claims that a pod names. It also serves as an index of pods."""
    volumes = pod["spec"].get("volumes") or ()
    return [Key(pod["metadata"]["namespace"], name) for volume in volumes if (name := claim_name(pod, volume))]


def claimant_of(volume: Object) -> Key | None:
    """The claim that the volume is bound to, or kept for."""
    reference = volume["spec"].get("claimRef")
    return None if reference is None else Key(reference.get("namespace", ""), reference.get("name", ""))


def is_reserved_for(volume: Object, claim: Object) -> bool:
    """A claimRef without a UID stands for any claim of that name."""
    return claimant_of(volume) == key_of(claim) and volume["spec"]["claimRef"].get("uid") in (None, uid_of(claim))


def reserved_for(volume: Object, claim: Object) -> Object:
    """The volume with its claimRef set. Writing this is the step that decides a binding."""
    if not is_reserved_for(volume, claim):
        annotations = {**annotations_of(volume), BOUND_BY_CONTROLLER: "yes"}
        volume = volume | {"metadata": volume["metadata"] | {"annotations": annotations}}
    elif "uid" in volume["spec"]["claimRef"]:
        return volume
    return volume | {"spec": volume["spec"] | {"claimRef": reference_to(claim)}}


def is_reachable_from(volume: Object, node: Object) -> bool:
    required = dig(volume, "spec", "nodeAffinity", "required")
    return required is None or matches_any_term(node, required["nodeSelectorTerms"] or ())


def mismatch(volume: Object, claim: Object, *, ignore_class: bool = False) -> str | None:
    """Why the volume cannot serve the claim, in the words of the VolumeMismatch event."""
    has, wants = volume["spec"], claim["spec"]
    if is_deleting(volume):
        return f'the volume is marked for deletion "{name_of(volume)}"'
    if capacity_of(volume) < requested_size(claim):
        return "requested PV is too small"
    if not ignore_class and class_of(volume) != class_of(claim):
        return "storageClassName does not match"
    if (has.get("volumeAttributesClassName") or "") != (wants.get("volumeAttributesClassName") or ""):
        return "volumeAttributesClassName does not match"
    if volume_mode(volume) != volume_mode(claim):
        return "incompatible volumeMode"
    if not set(wants["accessModes"]) <= set(has["accessModes"]):
        return "incompatible accessMode"
    return None


def volume_mode(claim_or_volume: Object) -> str:
    mode: str = claim_or_volume["spec"].get("volumeMode", "Filesystem")
    return mode


def is_free(volume: Object) -> bool:
    """A volume counts from its creation, so that a claim in the same manifest is sure to find it."""
    return "claimRef" not in volume["spec"] and volume["status"]["phase"] in ("Pending", "Available")


def fits(volume: Object, claim: Object) -> bool:
    """Whether the volume is free, and all that the claim asks for."""
    selector = claim["spec"].get("selector")
    return (
        is_free(volume)
        and mismatch(volume, claim) is None
        and (selector is None or from_label_selector(selector).matches(labels_of(volume)))
    )


def reserved_volume(claim: Object, volumes: Iterable[Object]) -> Object | None:
    """A volume that names this claim. Neither its class nor its labels matter then."""
    usable = (v for v in volumes if is_reserved_for(v, claim) and not mismatch(v, claim, ignore_class=True))
    return min(usable, key=name_of, default=None)


def best_volume(claim: Object, volumes: list[Object], node: Object | None = None) -> Object | None:
    """The volume that is kept for the claim, or else the smallest free one that fits.

    The scheduler passes the `node` that must reach it. The binder passes none, and spares volumes
    with more access modes before it looks at sizes.
    """
    if reserved := reserved_volume(claim, volumes):
        return reserved if node is None or is_reachable_from(reserved, node) else None

    def cost(volume: Object) -> tuple[int, int, str]:
        return 0 if node else len(volume["spec"]["accessModes"]), capacity_of(volume), name_of(volume)

    fitting = (v for v in volumes if fits(v, claim) and (node is None or is_reachable_from(v, node)))
    return min(fitting, key=cost, default=None)
