"""What is stored but not acted on gets a warning, and the rest gets none."""

import pytest

from minik8s.apiserver.admission.unsupported import GAPS

ROUTES = "httproutes.gateway.networking.k8s.io"


def warnings(resource, obj):
    return [gap.warning for gap in GAPS if resource in gap.resources and gap.applies(obj)]


@pytest.mark.parametrize(
    ("rule", "count"),
    [
        ({"backendRefs": [{"name": "web"}], "filters": [{"type": "URLRewrite"}]}, 0),
        ({"timeouts": {"request": "1s"}}, 1),
        ({"filters": [{"type": "RequestMirror"}]}, 1),
        ({"backendRefs": [{"filters": [{"type": "ExtensionRef"}]}]}, 1),
        ({"backendRefs": 3, "filters": [None]}, 0),
    ],
)
def test_routes(rule, count):
    assert len(warnings(ROUTES, {"spec": {"rules": [rule]}})) == count


@pytest.mark.parametrize(("annotation", "count"), [("deprecated.deployment.rollback.to", 1), ("owner", 0)])
def test_the_rollback_annotation(annotation, count):
    deployment = {"metadata": {"annotations": {annotation: "1"}}, "spec": {}}
    assert len(warnings("deployments.apps", deployment)) == count
