import pytest

from minik8s.api.objects import annotations_of, controller_reference, dig
from minik8s.api.resources import PERSISTENT_VOLUMES
from minik8s.api.volumes import BIND_COMPLETED, BOUND_BY_CONTROLLER, HOSTPATH_PROVISIONER, PROVISIONED_BY, SELECTED_NODE
from minik8s.controllers.storage.claims import (
    STORAGE_PROVISIONER,
    Offer,
    bind,
    plan_bound_claim,
    plan_named_volume,
    plan_open_claim,
)
from minik8s.controllers.storage.ephemeral import plan_ephemeral_claims
from minik8s.controllers.storage.expander import plan_expansion
from minik8s.controllers.storage.protection import plan_protection, uses
from minik8s.controllers.storage.provisioner import plan_deletion, plan_provision
from minik8s.controllers.storage.reclaim import plan_volume
from minik8s.runtime.actions import Event
from minik8s.runtime.informer import Cache
from tests.harness.storage import BY_NAME, BY_UID, DELETING, claim, storage_class, volume

OURS = {"annotations": {PROVISIONED_BY: HOSTPATH_PROVISIONER}}
CHOSEN = {"annotations": {BOUND_BY_CONTROLLER: "yes"}}
COMPLETED = {"annotations": {BIND_COMPLETED: "yes"}}
PLACED = {"annotations": {SELECTED_NODE: "n1"}}
DELAYED = storage_class(volumeBindingMode="WaitForFirstConsumer")


def told(plan):
    """Each action in a few words: an event's reason, the phase written, or what is written to."""

    def tell(action):
        if isinstance(action, Event):
            return action.reason
        if getattr(action, "subresource", "") == "status":
            return action.obj["status"]["phase"]
        return f"{type(action).__name__} {'volume' if action.resource == PERSISTENT_VOLUMES else 'claim'}"

    return [tell(action) for action in plan]


def test_a_binding_takes_four_writes_and_then_rests():
    pair, steps = {"PersistentVolumeClaim": claim(), "PersistentVolume": volume(size="2Gi")}, []
    while plan := bind(*pair.values()):
        steps += told(plan)
        pair[plan[0].obj["kind"]] = plan[0].obj
    assert steps == ["Update volume", "Bound", "Update claim", "Bound"]
    bound_claim, bound_volume = pair.values()
    assert (bound_claim["spec"]["volumeName"], bound_claim["status"]["capacity"]) == ("v", {"storage": "2Gi"})
    assert plan_volume(bound_volume, bound_claim) == plan_bound_claim(bound_claim, bound_volume) == []


FAST = {"storageClassName": "fast"}
HANDED_OVER = {"annotations": {STORAGE_PROVISIONER: "example.com/disk"}}


@pytest.mark.parametrize(
    ("asking", "offer", "expected"),
    [
        (claim(), Offer([volume()], default_class=storage_class()), ["Update volume"]),
        (claim(), Offer([], default_class=storage_class()), ["Update claim"]),
        (claim(storageClassName=""), Offer([], default_class=storage_class()), ["FailedBinding"]),
        (claim(**FAST), Offer([]), ["ProvisioningFailed"]),
        (claim(**FAST), Offer([], storage_class()), ["Update claim"]),
        (claim(metadata=HANDED_OVER, **FAST), Offer([], storage_class()), ["ExternalProvisioning"]),
        (claim(**FAST), Offer([volume(**FAST)], DELAYED), ["WaitForFirstConsumer"]),
        (claim(**FAST), Offer([], DELAYED, unscheduled_pods=["web"]), ["WaitForPodScheduled"]),
        (claim(**FAST), Offer([volume(claimRef=BY_UID)], DELAYED), ["Bound"]),
        (claim(metadata=PLACED, **FAST), Offer([volume(**FAST)], DELAYED), ["Update claim"]),
    ],
)
def test_a_claim_that_names_no_volume(asking, offer, expected):
    assert told(plan_open_claim(asking, offer)) == expected


@pytest.mark.parametrize(
    ("named", "before_binding", "after_binding"),
    [
        (None, [], ["Lost", "ClaimLost"]),
        (volume(), ["Update volume"], ["Update volume"]),
        (volume(size="1Mi"), ["VolumeMismatch"], ["Update volume"]),
        (volume(claimRef=BY_NAME), ["Update volume"], ["Update volume"]),
        (volume(claimRef=BY_NAME | {"uid": "other"}), ["FailedBinding"], ["Lost", "ClaimMisbound"]),
    ],
)
def test_a_claim_that_names_a_volume(named, before_binding, after_binding):
    assert told(plan_named_volume(claim(volumeName="v"), named)) == before_binding
    assert told(plan_bound_claim(claim(phase="Bound", metadata=COMPLETED, volumeName="v"), named)) == after_binding


def test_a_loss_is_reported_once():
    assert plan_bound_claim(claim(phase="Lost", metadata=COMPLETED, volumeName="v"), None) == []


def released(policy, phase="Released", **fields):
    return volume(phase=phase, policy=policy, claimRef=BY_UID, **fields)


@pytest.mark.parametrize(
    ("held", "holder", "expected"),
    [
        (volume(phase="Pending"), None, ["Available"]),
        (volume(phase="Released", claimRef=BY_NAME), None, ["Available"]),
        (volume(claimRef=BY_UID), claim(), []),
        (volume(claimRef=BY_UID), claim(volumeMode="Block"), ["VolumeMismatch"] * 2),
        (volume(claimRef=BY_UID), claim(volumeName="v"), ["Bound"]),
        (volume(claimRef=BY_UID), claim(volumeName="other"), ["Update volume"]),
        (volume(claimRef=BY_UID, policy="Delete", metadata=OURS), claim(volumeName="other"), ["Released"]),
        (released("Retain", "Bound"), None, ["Released"]),
        (released("Retain"), None, []),
        (released("Delete", metadata=OURS), None, []),
        (released("Delete", csi={}), None, []),
        (released("Delete", hostPath={"path": "/tmp/a"}), None, ["Delete volume"]),
        (released("Delete", hostPath={"path": "/tmp/a"}, metadata=DELETING), None, []),
        (released("Delete", hostPath={"path": "/mnt/a"}), None, ["Failed", "VolumeFailedDelete"]),
        (released("Delete", "Failed", hostPath={"path": "/mnt/a"}), None, []),
        (released("Recycle", nfs={}), None, ["Update volume", "VolumeRecycled"]),
        (released("Recycle", csi={}), None, ["Failed", "VolumeFailedRecycle"]),
    ],
)
def test_a_volume(held, holder, expected):
    assert told(plan_volume(held, holder)) == expected


@pytest.mark.parametrize(("metadata", "left"), [(CHOSEN, None), ({}, BY_NAME)])
def test_unbinding_leaves_what_the_user_wrote(metadata, left):
    (update,) = plan_volume(volume(claimRef=BY_UID, metadata=metadata), claim(volumeName="other"))
    assert (update.obj["spec"].get("claimRef"), annotations_of(update.obj)) == (left, {})


HOSTPATH = storage_class(provisioner=HOSTPATH_PROVISIONER)


@pytest.mark.parametrize(
    ("asking", "of_class", "expected"),
    [
        (claim(), HOSTPATH, ["Provisioning", "Create volume"]),
        (claim(), storage_class(), []),
        (claim(), None, []),
        (claim(), HOSTPATH | {"volumeBindingMode": "WaitForFirstConsumer"}, []),
        (claim(metadata=PLACED), HOSTPATH, ["Patch claim"]),
        (claim(selector={"matchLabels": {"a": "b"}}), HOSTPATH, ["ProvisioningFailed"]),
        (claim(dataSource={"kind": "PersistentVolumeClaim", "name": "a"}), HOSTPATH, ["ProvisioningFailed"]),
    ],
)
def test_provisioning(asking, of_class, expected):
    assert told(plan_provision(asking, of_class, None)) == expected


def test_a_new_volume_takes_after_its_class():
    zones = {"key": "zone", "values": ["a", "b"]}
    of_class = HOSTPATH | {"reclaimPolicy": "Retain", "allowedTopologies": [{"matchLabelExpressions": [zones]}]}
    spec = plan_provision(claim(), of_class, None)[1].obj["spec"]
    assert (spec["persistentVolumeReclaimPolicy"], spec["claimRef"]["uid"]) == ("Retain", "c-uid")
    assert dig(spec, "nodeAffinity", "required", "nodeSelectorTerms") == [
        {"matchExpressions": [zones | {"operator": "In"}]}
    ]


@pytest.mark.parametrize(
    ("held", "expected"),
    [
        (released("Delete", metadata=OURS), ["Delete volume"]),
        (released("Retain", metadata=OURS), []),
        (released("Delete", "Bound", metadata=OURS), []),
        (released("Delete"), []),
        (volume(phase="Released", policy="Delete", metadata=OURS), []),
    ],
)
def test_the_provisioner_deletes_only_its_own_released_volumes(held, expected):
    assert told(plan_deletion(held)) == expected


@pytest.mark.parametrize(
    ("requested", "size", "metadata", "expected"),
    [
        ("1Gi", "1Gi", OURS, []),
        ("2Gi", "1Gi", OURS, ["Resizing", "Update volume"]),
        ("2Gi", "2Gi", OURS, ["Bound", "VolumeResizeSuccessful"]),
        ("2Gi", "1Gi", {}, ["ExternalExpanding"]),
    ],
)
def test_expansion(requested, size, metadata, expected):
    growing = claim(size=requested) | {"status": {"phase": "Bound", "capacity": {"storage": "1Gi"}}}
    assert told(plan_expansion(growing, volume(size=size, claimRef=BY_UID, metadata=metadata))) == expected


@pytest.mark.parametrize(
    ("metadata", "in_use", "written"),
    [
        ({}, False, [["guard"]]),
        ({"finalizers": ["guard"]}, False, []),
        (DELETING | {"finalizers": ["guard"]}, True, []),
        (DELETING | {"finalizers": ["guard", "other"]}, False, [["other"]]),
        (DELETING | {"finalizers": ["other"]}, True, []),
    ],
)
def test_protection(metadata, in_use, written):
    plan = plan_protection(PERSISTENT_VOLUMES, volume(metadata=metadata), "guard", in_use=in_use)
    assert [update.obj["metadata"]["finalizers"] for update in plan] == written


NAMED = {"name": "x", "persistentVolumeClaim": {"claimName": "web-tmp"}}
EPHEMERAL = {"name": "tmp", "ephemeral": {"volumeClaimTemplate": {"spec": {}}}}


def pod(entry, node="n1", **metadata):
    metadata = {"namespace": "shop", "name": "web", "uid": "p", **metadata}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"nodeName": node, "volumes": [entry]}}


OWNED = claim("web-tmp", metadata={"ownerReferences": [controller_reference(pod(EPHEMERAL))]})


@pytest.mark.parametrize(
    ("user", "expected"),
    [
        (pod(NAMED), True),
        (pod(NAMED, node=""), False),
        (pod(NAMED, deletionGracePeriodSeconds=0), True),
        (pod(EPHEMERAL), True),
        (pod(EPHEMERAL, uid="other"), False),
        (pod(EPHEMERAL, deletionGracePeriodSeconds=0), False),
    ],
)
def test_who_uses_a_claim(user, expected):
    assert uses(user, OWNED) == expected


@pytest.mark.parametrize(
    ("claims", "expected"), [([], ["Create claim"]), ([OWNED], []), ([claim("web-tmp")], ["FailedBinding"])]
)
def test_ephemeral_claims(claims, expected):
    assert told(plan_ephemeral_claims(pod(EPHEMERAL), Cache(claims))) == expected
