"""Helm 4, which applies server-side and waits by streaming lists."""

import json
from pathlib import Path

import pytest

from minik8s.api.resources import CONFIG_MAPS, DEPLOYMENTS, PODS, SECRETS, SERVICES
from tests.harness.waiting import eventually


@pytest.mark.only_on("minik8s")
def test_install_upgrade_rollback_uninstall(cluster, api):
    def helm(*args):
        done = cluster.run("helm", f"--namespace={api.namespace}", *args)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def state():
        deployment = api.get(DEPLOYMENTS, "shop")
        image = deployment["spec"]["template"]["spec"]["containers"][0]["image"]
        return image, deployment["status"]["updatedReplicas"], api.get(CONFIG_MAPS, "shop")["data"]["greeting"]

    chart = Path(__file__).parent / "chart"
    helm("install", "shop", chart, "--wait")
    assert state() == ("nginx:1.27", 2, "hello")
    assert api.get(DEPLOYMENTS, "shop")["status"]["readyReplicas"] == 2
    assert api.get(CONFIG_MAPS, "shop")["data"]["hasBudgets"] == "true"
    address = api.get(SERVICES, "shop")["spec"]["clusterIP"]

    helm("upgrade", "shop", chart, "--wait", "--set=tag=1.28,replicas=3,greeting=hi")
    assert state() == ("nginx:1.28", 3, "hi")
    helm("rollback", "shop", "1", "--wait")
    assert state() == ("nginx:1.27", 2, "hello")
    assert api.get(SERVICES, "shop")["spec"]["clusterIP"] == address
    assert [r["status"] for r in json.loads(helm("history", "shop", "-ojson"))] == [
        "superseded",
        "superseded",
        "deployed",
    ]

    helm("uninstall", "shop", "--wait")
    eventually(lambda: not any(api.list(resource) for resource in (DEPLOYMENTS, PODS, SERVICES, SECRETS)))
