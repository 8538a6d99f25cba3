"""A blocking client for tests. It shares no request code with the components."""

import contextlib
import json

import httpx

from minik8s.runtime.kubeconfig import load_kubeconfig
from tests.harness.waiting import PATIENCE, eventually

MERGE = "application/merge-patch+json"
STRATEGIC = "application/strategic-merge-patch+json"
JSON_PATCH = "application/json-patch+json"
APPLY = "application/apply-patch+yaml"


class Api:
    """Methods take a Resource, work in `namespace`, and assert success. `http` sends anything."""

    def __init__(self, http, namespace="default"):
        self.http, self.namespace = http, namespace

    @classmethod
    def connect(cls, kubeconfig):
        connection = load_kubeconfig(kubeconfig)
        headers = {"authorization": f"Bearer {connection.token}"} if connection.token else {}
        options = {"verify": connection.tls, "headers": headers, "timeout": PATIENCE, "trust_env": False}
        return cls(httpx.Client(base_url=connection.server, **options))

    def within(self, namespace):
        return Api(self.http, namespace)

    def path(self, resource, name="", subresource=""):
        return resource.path(self.namespace, name, subresource)

    def ok(self, method, path, **options):
        response = self.http.request(method, path, **options)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json()

    def refused(self, method, path, **options):
        """The Status of a request that must fail."""
        response = self.http.request(method, path, **options)
        assert response.is_error, f"{method} {path} was accepted: {response.text}"
        return response.json()

    def create(self, resource, obj, **params):
        return self.ok("POST", self.path(resource), json=typed(resource, obj), params=params)

    def get(self, resource, name, subresource=""):
        return self.ok("GET", self.path(resource, name, subresource))

    def exists(self, resource, name):
        code = self.http.get(self.path(resource, name)).status_code
        assert code in (200, 404)
        return code == 200

    def list(self, resource, **params):
        return self.ok("GET", self.path(resource), params=params)["items"]

    def update(self, resource, obj, subresource="", **params):
        path = self.path(resource, obj["metadata"]["name"], subresource)
        return self.ok("PUT", path, json=typed(resource, obj), params=params)

    def patch(self, resource, name, patch, subresource="", content_type=MERGE, **params):
        path, headers = self.path(resource, name, subresource), {"content-type": content_type}
        return self.ok("PATCH", path, content=json.dumps(patch), headers=headers, params=params)

    def delete(self, resource, name="", **options):
        return self.ok("DELETE", self.path(resource, name), json=options)

    def wait(self, resource, name, condition=bool, timeout=PATIENCE):
        """The object, once it exists and `condition` holds for it."""

        def check():
            obj = self.get(resource, name)
            assert condition(obj), f"{resource.kind} {name} is still {json.dumps(obj.get('status', obj))}"
            return obj

        return eventually(check, timeout)

    def wait_gone(self, resource, name, timeout=PATIENCE):
        eventually(lambda: not self.exists(resource, name), timeout)

    @contextlib.contextmanager
    def watch(self, resource, **params):
        """An iterator over the events of a watch."""
        with self.http.stream("GET", self.path(resource), params={"watch": "true", **params}) as response:
            assert response.is_success, response.read()
            yield (json.loads(line) for line in response.iter_lines())


def typed(resource, obj):
    return {"apiVersion": resource.api_version, "kind": resource.kind, **obj}
