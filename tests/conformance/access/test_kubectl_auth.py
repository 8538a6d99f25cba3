"""The commands with which people manage access."""

import functools
import json

import pytest

from minik8s.api.resources import CERTIFICATE_SIGNING_REQUESTS, ROLE_BINDINGS, ROLES
from tests.harness.access import binding, rule
from tests.harness.api import typed
from tests.harness.certificates import csr_spec
from tests.harness.waiting import eventually


@pytest.fixture
def kubectl(server, bare):
    return functools.partial(server.kubectl, f"--namespace={bare.namespace}")


def test_a_role_for_an_account(server, bare, kubectl):
    account = f"system:serviceaccount:{bare.namespace}:bot"
    kubectl("create", "serviceaccount", "bot")
    kubectl("create", "role", "reader", "--verb=get,list", "--resource=pods,deployments")
    kubectl("create", "rolebinding", "reader", "--role=reader", f"--serviceaccount={bare.namespace}:bot")
    eventually(lambda: kubectl("auth", "can-i", "list", "deployments", f"--as={account}") == "yes")
    denied = server.run("kubectl", "auth", "can-i", "list", "pods", "--all-namespaces", f"--as={account}")
    assert (denied.returncode, denied.stdout) == (1, "no\n")
    listed = [line.split() for line in kubectl("auth", "can-i", "--list", f"--as={account}").splitlines()]
    assert ["deployments.apps", "[]", "[]", "[get", "list]"] in listed
    token = kubectl("create", "token", "bot", "--duration=20m")
    direct = "--kubeconfig=/dev/null", f"--server={server.server}", f"--certificate-authority={server.folder}/ca.crt"
    assert account in kubectl(*direct, f"--token={token}", "auth", "whoami")


def test_reconcile_adds_what_is_missing(bare, kubectl):
    bare.create(ROLES, {"metadata": {"name": "reader"}, "rules": [rule("get", "pods")]})
    named = {"metadata": {"name": "reader", "namespace": bare.namespace}}
    role = typed(ROLES, named | {"rules": [rule("get", "secrets")]})
    manifests = json.dumps(role) + json.dumps(typed(ROLE_BINDINGS, binding("", "reader", "jane") | named))
    kubectl("auth", "reconcile", "-f", "-", stdin=manifests)
    assert bare.get(ROLES, "reader")["rules"] == [rule("get", "pods"), rule("get", "secrets")]
    assert bare.get(ROLE_BINDINGS, "reader")["subjects"][0]["name"] == "jane"


@pytest.mark.parametrize(("command", "state"), [("approve", "Approved"), ("deny", "Denied")])
def test_deciding_on_a_certificate(bare, kubectl, command, state):
    bare.create(CERTIFICATE_SIGNING_REQUESTS, {"metadata": {"name": bare.namespace}, "spec": csr_spec()})
    kubectl("certificate", command, bare.namespace)
    assert kubectl("get", "csr", bare.namespace).split()[-3:] == ["admin", "<none>", state]
    bare.delete(CERTIFICATE_SIGNING_REQUESTS, bare.namespace)
