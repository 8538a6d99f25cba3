"""Binding, reclaiming, provisioning and protecting volumes."""

import pytest

from minik8s.api.objects import annotations_of, dig, finalizers_of, is_deleting, labels_of, name_of, uid_of
from minik8s.api.resources import EVENTS, PODS, STORAGE_CLASSES
from minik8s.api.resources import PERSISTENT_VOLUME_CLAIMS as CLAIMS
from minik8s.api.resources import PERSISTENT_VOLUMES as VOLUMES
from minik8s.api.volumes import DEFAULT_CLASS, HOSTPATH_PROVISIONER, NO_PROVISIONER, is_default_class
from minik8s.controllers.storage.protection import ATTRIBUTES_CLASSES
from tests.harness.manifests import pod
from tests.harness.waiting import eventually

ours_only = pytest.mark.only_on("minik8s", "hybrid")


class Storage:
    """Volumes and claims in a class that has the name of the test's namespace, so that no other test meets them."""

    def __init__(self, api):
        self.api, self.class_name, self.labels = api, api.namespace, {"test": api.namespace}

    def make_class(self, provisioner=NO_PROVISIONER, annotations=None, **fields):
        metadata = {"name": self.class_name, "labels": self.labels, "annotations": annotations}
        self.api.create(STORAGE_CLASSES, {"metadata": metadata, "provisioner": provisioner, **fields})

    def volume_name(self, name):
        return f"{self.class_name}-{name}"

    def volume(self, name, size="1Gi", labels=(), **spec):
        name = self.volume_name(name)
        source = {} if spec.keys() & {"local", "nfs"} else {"hostPath": {"path": f"/mnt/{name}"}}
        spec = {"capacity": {"storage": size}, **self._common(), **source, **spec}
        self.api.create(VOLUMES, {"metadata": {"name": name, "labels": self.labels | dict(labels)}, "spec": spec})
        self.phase(VOLUMES, name, "Available", "Bound")
        return name

    def claim_spec(self, size="1Gi", **spec):
        return {"resources": {"requests": {"storage": size}}, **self._common(), **spec}

    def claim(self, name="data", size="1Gi", **spec):
        return self.api.create(CLAIMS, {"metadata": {"name": name}, "spec": self.claim_spec(size, **spec)})

    def _common(self):
        return {"accessModes": ["ReadWriteOnce"], "storageClassName": self.class_name}

    def phase(self, resource, name, *phases):
        return self.api.wait(resource, name, lambda obj: obj["status"]["phase"] in phases)

    def bound_to(self, claim="data"):
        return self.phase(CLAIMS, claim, "Bound")["spec"]["volumeName"]

    def wait_event(self, name, reason, message, type_="Normal"):
        def check():
            events = self.api.list(EVENTS, fieldSelector=f"involvedObject.name={name}")
            assert (type_, reason, message) in [(e["type"], e["reason"], e["message"]) for e in events]
            return True

        eventually(check)

    def consumer(self, name="user", claim="data", **spec):
        self.api.create(PODS, pod(name, volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": claim}}], **spec))


@pytest.fixture
def storage(api):
    yield Storage(api)
    for resource in (VOLUMES, STORAGE_CLASSES):
        api.ok("DELETE", resource.path(), params={"labelSelector": f"test={api.namespace}"})


def test_a_claim_gets_the_smallest_volume_that_fits(api, storage):
    storage.volume("small", "1Gi")
    storage.volume("block", "2Gi", volumeMode="Block")
    storage.volume("readonly", "2Gi", accessModes=["ReadOnlyMany"])
    storage.volume("other-class", "2Gi", storageClassName=f"{storage.class_name}-other")
    shared = storage.volume("shared", "2Gi", accessModes=["ReadWriteOnce", "ReadWriteMany"])
    large, best = storage.volume("large", "10Gi"), storage.volume("best", "3Gi")
    gold = storage.volume("gold", "20Gi", {"tier": "gold"})

    storage.claim("picky", selector={"matchLabels": {"tier": "gold"}})
    assert storage.bound_to("picky") == gold
    for name, expected in (("first", best), ("second", large), ("third", shared)):
        storage.claim(name, "2Gi")
        assert storage.bound_to(name) == expected

    claim, volume = api.get(CLAIMS, "first"), api.get(VOLUMES, best)
    assert claim["status"] == {"phase": "Bound", "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "3Gi"}}
    assert annotations_of(volume) == {"pv.kubernetes.io/bound-by-controller": "yes"}
    assert annotations_of(claim) == {**annotations_of(volume), "pv.kubernetes.io/bind-completed": "yes"}
    assert volume["status"]["phase"] == "Bound"
    reference = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "name": "first", "uid": uid_of(claim)}
    assert reference.items() <= volume["spec"]["claimRef"].items()


def test_many_claims_never_share_a_volume(storage):
    for i in range(8):
        storage.claim(f"c{i}")
    volumes = {storage.volume(f"v{i}") for i in range(8)}
    assert {storage.bound_to(f"c{i}") for i in range(8)} == volumes


def test_a_pending_claim_says_why(api, storage):
    storage.claim("classless", "1Pi", storageClassName="")
    message = "no persistent volumes available for this claim and no storage class is set"
    storage.wait_event("classless", "FailedBinding", message)

    storage.claim()
    message = f'storageclass.storage.k8s.io "{storage.class_name}" not found'
    storage.wait_event("data", "ProvisioningFailed", message, "Warning")


def test_a_class_without_a_provisioner_makes_no_volume(storage):
    storage.make_class()
    storage.claim()
    storage.wait_event("data", "ProvisioningFailed", f"no volume plugin matched name: {NO_PROVISIONER}", "Warning")


@pytest.mark.parametrize(
    ("provisioner", "asked"), [("example.com/nfs",) * 2, ("kubernetes.io/aws-ebs", "ebs.csi.aws.com")]
)
def test_a_claim_waits_for_an_external_provisioner(api, storage, provisioner, asked):
    storage.make_class(provisioner)
    storage.claim()
    message = (
        f"Waiting for a volume to be created either by the external provisioner '{asked}' or manually by the system "
        "administrator. If volume creation is delayed, please verify that the provisioner is running and correctly "
        "registered."
    )
    storage.wait_event("data", "ExternalProvisioning", message)
    assert annotations_of(api.get(CLAIMS, "data"))["volume.kubernetes.io/storage-provisioner"] == asked


def test_either_side_may_name_the_other(api, storage):
    kept = storage.volume("kept", "5Gi", claimRef={"namespace": api.namespace, "name": "heir"}, storageClassName="any")
    storage.volume("smaller")
    named = storage.volume("named", "2Gi")

    storage.claim("greedy", "3Gi", volumeName=named)
    message = f'Cannot bind to requested volume "{named}": requested PV is too small'
    storage.wait_event("greedy", "VolumeMismatch", message, "Warning")
    storage.claim("late", volumeName=kept)
    storage.wait_event("late", "FailedBinding", f'volume "{kept}" already bound to a different claim.', "Warning")

    storage.claim("heir")
    storage.claim(volumeName=named)
    assert (storage.bound_to("heir"), storage.bound_to()) == (kept, named)
    assert annotations_of(api.get(VOLUMES, kept)) == {}
    assert annotations_of(api.get(CLAIMS, "data")) == {"pv.kubernetes.io/bind-completed": "yes"}


def test_a_retained_volume_is_bound_again_once_its_claim_ref_is_cleared(api, storage):
    volume = storage.volume("kept")
    first = storage.claim()
    storage.bound_to()
    api.delete(CLAIMS, "data")
    storage.phase(VOLUMES, volume, "Released")

    storage.claim(volumeName=volume)
    storage.wait_event("data", "FailedBinding", f'volume "{volume}" already bound to a different claim.', "Warning")
    assert api.get(VOLUMES, volume)["spec"]["claimRef"]["uid"] == uid_of(first)
    api.delete(CLAIMS, "data")
    api.wait_gone(CLAIMS, "data")

    api.patch(VOLUMES, volume, {"spec": {"claimRef": None}})
    storage.phase(VOLUMES, volume, "Available")
    storage.claim("next")
    assert storage.bound_to("next") == volume


def local(node):
    term = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": [node]}]}
    return {"local": {"path": "/mnt/disk"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}}


@pytest.mark.parametrize(
    ("source", "policy", "message"),
    [
        ({}, "Delete", "host_path deleter only supports /tmp/.+ but received provided /mnt/{}"),
        (
            local("node01"),
            "Delete",
            'error getting deleter volume plugin for volume "{}": no volume plugin matched',
        ),
        (
            {"nfs": {"server": "nfs.invalid", "path": "/"}},
            "Delete",
            'error getting deleter volume plugin for volume "{}": no deletable volume plugin matched',
        ),
        (local("node01"), "Recycle", "No recycler plugin found for the volume!"),
    ],
    ids=["hostPath", "local", "nfs", "recycle"],
)
def test_a_volume_that_nothing_can_reclaim_fails(api, storage, source, policy, message):
    volume = storage.volume("v", persistentVolumeReclaimPolicy=policy, **source)
    storage.claim()
    storage.bound_to()
    api.delete(CLAIMS, "data")
    assert storage.phase(VOLUMES, volume, "Failed")["status"]["message"] == message.format(volume)


def test_a_claim_is_lost_with_its_volume(api, storage):
    volume = storage.volume("v")
    storage.claim()
    storage.bound_to()
    api.delete(VOLUMES, volume)
    api.patch(VOLUMES, volume, {"metadata": {"finalizers": None}})
    assert storage.phase(CLAIMS, "data", "Lost")["status"] == {"phase": "Lost"}
    message = "Bound claim has lost its PersistentVolume. Data on the volume is lost!"
    storage.wait_event("data", "ClaimLost", message, "Warning")


def test_binding_can_wait_for_the_first_consumer(api, storage):
    storage.make_class(volumeBindingMode="WaitForFirstConsumer")
    storage.volume("one", **local("node01"))
    second = storage.volume("two", "2Gi", **local("node02"))
    storage.claim()
    storage.wait_event("data", "WaitForFirstConsumer", "waiting for first consumer to be created before binding")

    storage.consumer(nodeSelector={"kubernetes.io/hostname": "node02"})
    assert storage.bound_to() == second
    storage.phase(PODS, "user", "Running")


def test_what_is_in_use_outlives_its_deletion(api, storage):
    volume = storage.volume("v")
    storage.claim()
    storage.consumer()
    storage.phase(PODS, "user", "Running")
    api.delete(VOLUMES, volume)
    api.delete(CLAIMS, "data")

    storage.claim("unused", "1Pi")  # once this one has gone, the controller has looked at the other too
    api.delete(CLAIMS, "unused")
    api.wait_gone(CLAIMS, "unused")
    for held in (api.get(CLAIMS, "data"), api.get(VOLUMES, volume)):
        assert (is_deleting(held), held["status"]["phase"], len(finalizers_of(held))) == (True, "Bound", 1)

    api.delete(PODS, "user", gracePeriodSeconds=0)
    api.wait_gone(CLAIMS, "data")
    api.wait_gone(VOLUMES, volume)


def test_an_attributes_class_is_kept_while_a_claim_names_it(api, storage):
    used, unused = api.namespace, f"{api.namespace}-unused"
    storage.claim(volumeAttributesClassName=used)
    storage.wait_event("data", "ProvisioningFailed", f'storageclass.storage.k8s.io "{used}" not found', "Warning")
    for name in (used, unused):
        api.create(
            ATTRIBUTES_CLASSES, {"metadata": {"name": name}, "driverName": "a.example", "parameters": {"a": "b"}}
        )
        api.delete(ATTRIBUTES_CLASSES, name)
    api.wait_gone(ATTRIBUTES_CLASSES, unused)
    assert finalizers_of(api.get(ATTRIBUTES_CLASSES, used)) == ["kubernetes.io/vac-protection"]
    api.delete(CLAIMS, "data")
    api.wait_gone(ATTRIBUTES_CLASSES, used)


def test_an_ephemeral_volume_gets_a_claim_that_goes_with_the_pod(api, storage):
    template = {"metadata": {"labels": {"use": "scratch"}}, "spec": storage.claim_spec()}
    volumes = [{"name": "tmp", "ephemeral": {"volumeClaimTemplate": template}}]
    volume = storage.volume("v")
    owner = api.create(PODS, pod("job", volumes=volumes))
    assert storage.bound_to("job-tmp") == volume
    claim = api.get(CLAIMS, "job-tmp")
    assert (labels_of(claim), claim["metadata"]["ownerReferences"][0]["uid"]) == ({"use": "scratch"}, uid_of(owner))
    storage.phase(PODS, "job", "Running")
    api.delete(PODS, "job", gracePeriodSeconds=0)
    api.wait_gone(CLAIMS, "job-tmp")

    storage.claim("thief-tmp")
    api.create(PODS, pod("thief", volumes=volumes))
    refusal = f"PVC {api.namespace}/thief-tmp was not created for pod {api.namespace}/thief (pod is not owner)"
    storage.wait_event("thief", "FailedBinding", f"ephemeral volume tmp: {refusal}", "Warning")


@pytest.fixture
def no_default_class(api):
    def mark(value):
        for name in defaults:
            api.patch(STORAGE_CLASSES, name, {"metadata": {"annotations": {DEFAULT_CLASS: value}}})

    defaults = [name_of(each) for each in api.list(STORAGE_CLASSES) if is_default_class(each)]
    mark("false")
    yield
    mark("true")


@pytest.mark.usefixtures("no_default_class")
def test_a_new_default_class_reaches_older_claims(api, storage):
    assert "storageClassName" not in storage.claim("data", "1Pi", storageClassName=None)["spec"]
    storage.claim("classless", "1Pi", storageClassName="")
    storage.make_class(annotations={DEFAULT_CLASS: "true"})
    api.wait(CLAIMS, "data", lambda claim: claim["spec"].get("storageClassName") == storage.class_name)
    assert api.get(CLAIMS, "classless")["spec"]["storageClassName"] == ""


def test_a_volume_of_another_provisioner_waits_to_be_expanded(api, storage):
    storage.make_class(allowVolumeExpansion=True)
    storage.volume("v")
    storage.claim()
    storage.bound_to()
    api.patch(CLAIMS, "data", {"spec": {"resources": {"requests": {"storage": "2Gi"}}}})
    storage.wait_event("data", "ExternalExpanding", "waiting for an external controller to expand this PVC")


@ours_only
def test_a_volume_is_provisioned_expanded_and_deleted(api, storage):
    storage.make_class(HOSTPATH_PROVISIONER, allowVolumeExpansion=True)
    volume = f"pvc-{uid_of(storage.claim())}"
    assert storage.bound_to() == volume
    storage.wait_event("data", "ProvisioningSucceeded", f"Successfully provisioned volume {volume}")

    api.patch(CLAIMS, "data", {"spec": {"resources": {"requests": {"storage": "2Gi"}}}})
    api.wait(CLAIMS, "data", lambda claim: claim["status"]["capacity"] == {"storage": "2Gi"})
    assert api.get(VOLUMES, volume)["spec"]["capacity"] == {"storage": "2Gi"}

    api.delete(CLAIMS, "data")
    api.wait_gone(VOLUMES, volume)


@ours_only
def test_a_volume_is_provisioned_on_the_node_of_its_first_consumer(api, storage):
    storage.make_class(HOSTPATH_PROVISIONER, volumeBindingMode="WaitForFirstConsumer")
    storage.claim()
    storage.consumer()
    node = storage.phase(PODS, "user", "Running")["spec"]["nodeName"]
    assert dig(api.get(VOLUMES, storage.bound_to()), "spec", "nodeAffinity") == local(node)["nodeAffinity"]
