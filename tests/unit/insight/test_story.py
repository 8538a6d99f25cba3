import pytest

from minik8s.api.objects import Key
from minik8s.api.resources import CONFIG_MAPS
from minik8s.insight.history import Change
from minik8s.insight.reader import Target
from minik8s.insight.story import Family


@pytest.mark.parametrize(("root", "is_member"), [("0", True), ("stranger", False)])
def test_a_ring_of_owners_may_be_of_any_length(root, is_member):
    def created(number):
        owner = str((number - 1) % 2000)
        owners = [{"apiVersion": "v1", "kind": "ConfigMap", "name": owner, "uid": owner}]
        metadata = {"namespace": "a", "name": str(number), "uid": str(number), "ownerReferences": owners}
        return Change("ADDED", "configmaps", "ConfigMap", {"metadata": metadata})

    family = Family(None, Target(CONFIG_MAPS, Key("a", root)))
    for number in range(2000):
        family.learn(created(number))
    assert family.has(created(1999)) == is_member
