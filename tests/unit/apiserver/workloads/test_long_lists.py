"""Objects with very long lists. Comparing each item with all the others would outlast the time-out."""

from minik8s.apiserver.kinds.network.endpoints import EndpointsStrategy
from minik8s.apiserver.kinds.network.ip_families import settle_families
from minik8s.apiserver.kinds.workloads.pods.updates import validate_spec_changes
from minik8s.apiserver.kinds.workloads.podspec.warnings import pod_warnings

NAMES = [f"n{number}" for number in range(100_000)]


def test_a_pod_keeps_its_tolerations_and_gates():
    spec = {"tolerations": [{"key": name} for name in NAMES], "schedulingGates": [{"name": name} for name in NAMES]}
    assert list(validate_spec_changes({field: items[::-1] for field, items in spec.items()}, spec)) == []


def test_unknown_families_of_a_service():
    assert sum(1 for _ in settle_families({"ipFamilies": NAMES}, {})) == len(NAMES)


def test_endpoints_are_counted_and_not_all_spelled_out():
    subset = {"addresses": [{"ip": "::1"}, {"ip": "1.1.1.1"}] * 20_000, "ports": [{"port": 80}] * 40_000}
    shown = EndpointsStrategy.columns[1].cell({"subsets": [subset]})
    assert shown == "[::1]:80,1.1.1.1:80,[::1]:80 + 1599999997 more..."


def test_overlapping_files_give_few_warnings():
    volume = {"name": "a", "configMap": {"items": [{"key": "a", "path": "a"}] * 200}}
    pod = {"metadata": {}, "spec": {"volumes": [volume], "terminationGracePeriodSeconds": 30}}
    assert len(list(pod_warnings(pod))) == 20
