from minik8s.api.gateways import GATEWAY_CLASSES
from minik8s.api.objects import name_of
from minik8s.api.resources import CUSTOM_RESOURCE_DEFINITIONS, DEPLOYMENTS, INGRESS_CLASSES, SERVICES


def test_addons_are_installed_once(stack):
    stack.start_apiserver("--install-addons")
    system = stack.api.within("kube-system")
    assert system.get(SERVICES, "kube-dns")["spec"]["clusterIP"] == "10.96.0.10"
    assert len(system.list(CUSTOM_RESOURCE_DEFINITIONS)) == 4
    assert [name_of(found) for kind in (INGRESS_CLASSES, GATEWAY_CLASSES) for found in system.list(kind)] == [
        "nginx"
    ] * 2
    system.delete(DEPLOYMENTS, "coredns")
    stack.stop("apiserver")
    stack.start_apiserver("--install-addons")
    assert not system.exists(DEPLOYMENTS, "coredns")
