"""A node's YAML files may hold anything."""

import pytest

from minik8s.api.static_pods import referenced_resource
from minik8s.kubelet_fake.machines.documents import FaultError, from_yaml


@pytest.mark.parametrize("prefix", ["a", "-"])
def test_aliases_that_multiply_are_refused(prefix):
    lines = [f"k{n}: &{prefix}{n} [*{prefix}{n - 1}, *{prefix}{n - 1}]" for n in range(1, 21)]
    with pytest.raises(FaultError, match="too many aliases"):
        from_yaml("\n".join([f"k0: &{prefix}0 x", *lines]))


def test_many_small_aliases_and_stars_are_read():
    assert from_yaml("a: &a x\nb: [" + "*a, " * 30 + "]\nc: rm" + " *o" * 30)["b"] == ["x"] * 30


def test_an_alias_of_itself_is_refused():
    with pytest.raises(FaultError, match="cannot be converted"):
        from_yaml("a: &a [*a]")


@pytest.mark.parametrize(
    ("spec", "resource"),
    [
        ("containers: [{envFrom: [{secretRef: {name: a}}]}]", "secrets"),
        ("volumes: [{projected: {sources: [{configMap: {name: a}}]}}]", "configmaps"),
        ("serviceAccountName: a", "serviceaccounts"),
        ("{nodeSelector: {secret: 'yes'}, imagePullSecrets: [], volumes: 3}", None),
    ],
)
def test_what_a_static_pod_refers_to(spec, resource):
    assert referenced_resource(from_yaml(spec)) == resource
