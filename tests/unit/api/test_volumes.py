import pytest

from minik8s.api.objects import Key, name_of
from minik8s.api.volumes import DEFAULT_CLASS, best_volume, claims_of, default_class, fits, wants_default_class
from tests.harness.storage import BY_NAME, DELETING, claim, storage_class, volume

BETA_CLASS = {"annotations": {"volume.beta.kubernetes.io/storage-class": "fast"}}
BOTH = ["ReadWriteOnce", "ReadWriteMany"]


@pytest.mark.parametrize(
    ("offered", "asking", "expected"),
    [
        (volume(), claim(), True),
        (volume(size="1024Mi"), claim(storageClassName=""), True),
        (volume(phase="Pending"), claim(), True),
        (volume(size="1G"), claim(), False),
        (volume(phase="Released"), claim(), False),
        (volume(metadata=DELETING), claim(), False),
        (volume(claimRef={"namespace": "shop", "name": "other"}), claim(), False),
        (volume(storageClassName="fast"), claim(), False),
        (volume(storageClassName="fast"), claim(metadata=BETA_CLASS), True),
        (volume(accessModes=BOTH), claim(), True),
        (volume(), claim(accessModes=BOTH), False),
        (volume(), claim(accessModes=["ReadWriteOncePod"]), False),
        (volume(volumeMode="Block"), claim(), False),
        (volume(volumeAttributesClassName="gold"), claim(), False),
        (volume(), claim(selector={}), True),
        (volume(), claim(selector={"matchLabels": {"a": "b"}}), False),
        (volume(metadata={"labels": {"a": "b"}}), claim(selector={"matchLabels": {"a": "b"}}), True),
    ],
)
def test_what_fits(offered, asking, expected):
    assert fits(offered, asking) == expected


def on(node):
    term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
    return {"required": {"nodeSelectorTerms": [term]}}


@pytest.mark.parametrize(
    ("other", "node", "expected"),
    [
        (volume(size="1Gi"), None, "v"),
        (volume(size="9Gi"), None, "plain"),
        (volume(accessModes=BOTH), None, "plain"),
        (volume(accessModes=BOTH), "n1", "v"),
        (volume(nodeAffinity=on("n1")), "n1", "v"),
        (volume(nodeAffinity=on("n1")), "n2", "plain"),
        (volume(size="9Gi", claimRef=BY_NAME, storageClassName="any"), None, "v"),
        (volume(size="1Mi", claimRef=BY_NAME), None, "plain"),
        (volume(claimRef=BY_NAME | {"uid": "an earlier claim"}), None, "plain"),
        (volume(claimRef=BY_NAME, nodeAffinity=on("n1")), "n2", None),
    ],
)
def test_the_best_volume(other, node, expected):
    best = best_volume(claim(), [volume("plain", "5Gi"), other], node and {"metadata": {"name": node}})
    assert (best and name_of(best)) == expected


def test_the_newest_default_class_counts():
    def default(name, year):
        return storage_class(name, metadata={"annotations": {DEFAULT_CLASS: "true"}, "creationTimestamp": year})

    assert name_of(default_class([default("a", "2030"), default("c", "2031"), default("b", "2031")])) == "b"
    assert default_class([storage_class()]) is None


def test_only_a_missing_class_asks_for_the_default():
    claims = claim(), claim(storageClassName=""), claim(metadata=BETA_CLASS)
    assert [wants_default_class(each) for each in claims] == [True, False, False]


def test_the_claims_of_a_pod():
    volumes = [{"name": "a", "emptyDir": {}}, {"name": "b", "ephemeral": {}}]
    volumes.append({"name": "c", "persistentVolumeClaim": {"claimName": "data"}})
    pod = {"metadata": {"namespace": "shop", "name": "web"}, "spec": {"volumes": volumes}}
    assert claims_of(pod) == [Key("shop", "web-b"), Key("shop", "data")]
