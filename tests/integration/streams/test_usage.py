from minik8s.api.conditions import is_true
from minik8s.api.resources import API_SERVICES, DEPLOYMENTS, HORIZONTAL_POD_AUTOSCALERS, POD_METRICS
from tests.harness.waiting import eventually


def test_top_follows_what_containers_do(api, kubectl, run_pod):
    def top(*args):
        rows = map(str.split, kubectl("top", *args, "--no-headers").splitlines())
        return {row[0]: row[1:] for row in rows}

    run_pod("idle")
    busy = run_pod("busy", "while true; do :; done", resources={"limits": {"cpu": "200m"}})
    run_pod("large", None, "polinux/stress", command=["stress", "--vm", "1", "--vm-bytes", "150M", "--vm-hang", "1"])
    eventually(lambda: top("pods")["busy"][0] == "200m")
    pods = top("pods", "--containers")
    assert pods["idle"][:2] == ["main", "0m"]
    assert 150 <= int(pods["large"][2].removesuffix("Mi")) < 160
    assert list(top("pods", "-l", "app=idle")) == ["idle"]
    assert int(top("nodes")[busy["spec"]["nodeName"]][0].removesuffix("m")) > 100
    assert kubectl("get", "podmetrics", "idle").split()[:4] == ["NAME", "CPU", "MEMORY", "WINDOW"]
    assert api.refused("GET", api.path(POD_METRICS, "absent"))["code"] == 404
    assert is_true(api.get(API_SERVICES, "v1beta1.metrics.k8s.io"), "Available")
    kubectl("delete", "pod", "busy", "--now", "--wait=false")


def test_the_autoscaler_follows_a_request_loop_up_and_down(api, kubectl, run_pod):
    kubectl("create", "deployment", "php", "--image=registry.k8s.io/hpa-example", "--port=80")
    kubectl("expose", "deployment", "php")
    kubectl("autoscale", "deployment", "php", "--cpu=50%", "--max=3")
    api.wait(HORIZONTAL_POD_AUTOSCALERS, "php", lambda hpa: "missing request for cpu" in str(hpa["status"]))
    kubectl("set", "resources", "deployment", "php", "--requests=cpu=200m")
    behavior = {"scaleDown": {"stabilizationWindowSeconds": 30}}
    api.patch(HORIZONTAL_POD_AUTOSCALERS, "php", {"spec": {"behavior": behavior}})

    run_pod("load", "while sleep 0.01; do wget -q -O- http://php; done")
    api.wait(DEPLOYMENTS, "php", lambda deployment: deployment["spec"]["replicas"] == 3)
    kubectl("delete", "pod", "load", "--now")
    api.wait(DEPLOYMENTS, "php", lambda deployment: deployment["spec"]["replicas"] == 1)
    eventually(lambda: "New size: 1; reason: All metrics below target" in kubectl("describe", "hpa", "php"))
    eventually(lambda: "cpu: 0%/50%" in kubectl("get", "hpa", "php"))
