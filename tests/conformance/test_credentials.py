"""The controllers of certificates, tokens and aggregated roles."""

import hmac
import time
from base64 import b64decode, urlsafe_b64encode

import jwt
import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from minik8s.api.conditions import conditions_of, is_true
from minik8s.api.objects import annotations_of, uid_of
from minik8s.api.resources import CERTIFICATE_SIGNING_REQUESTS as CSRS
from minik8s.api.resources import CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, CONFIG_MAPS, SECRETS, SERVICE_ACCOUNTS
from minik8s.api.times import timestamp
from minik8s.api.tokens import ACCOUNT_NAME, ACCOUNT_UID, TOKEN_SECRET_TYPE, SigningKey, legacy_claims
from minik8s.cluster import pki
from tests.harness.api import Api
from tests.harness.certificates import (
    CLIENT,
    CLIENT_AUTH,
    KEY,
    KUBELET_CLIENT,
    KUBELET_SERVING,
    NODE,
    SERVER_AUTH,
    certificate_of,
    csr_spec,
)
from tests.harness.waiting import eventually

WHO_AM_I = "/apis/authentication.k8s.io/v1/selfsubjectreviews"


@pytest.fixture
def named(api):
    """Gives the metadata of a cluster-wide object that is removed after the test."""
    yield lambda name, **labels: {"name": f"{api.namespace}-{name}", "labels": {"test": api.namespace, **labels}}
    for resource in (CSRS, CLUSTER_ROLES, CLUSTER_ROLE_BINDINGS):
        api.ok("DELETE", resource.path(), params={"labelSelector": f"test={api.namespace}"})


@pytest.fixture
def submit(api, kubectl, named):
    """Submits and approves a request, and returns it once the signer has answered."""

    def submit(**spec):
        name = api.create(CSRS, {"metadata": named("csr"), "spec": csr_spec(**spec)})["metadata"]["name"]
        kubectl("certificate", "approve", name)
        return api.wait(CSRS, name, lambda csr: "certificate" in csr["status"] or is_true(csr, "Failed"))

    return submit


def test_every_namespace_has_the_root_authority(api, cluster):
    data = {"ca.crt": cluster.authority.certificate.decode()}
    first = api.wait(CONFIG_MAPS, "kube-root-ca.crt", lambda config_map: config_map["data"] == data)
    api.patch(CONFIG_MAPS, "kube-root-ca.crt", {"data": {"ca.crt": "forged", "extra": "1"}})
    api.wait(CONFIG_MAPS, "kube-root-ca.crt", lambda config_map: config_map["data"] == data)
    api.delete(CONFIG_MAPS, "kube-root-ca.crt")
    assert uid_of(api.wait(CONFIG_MAPS, "kube-root-ca.crt")) != uid_of(first)


def test_a_cluster_role_aggregates_others(api, named):
    def rule(resource):
        return {"apiGroups": [""], "resources": [resource], "verbs": ["get"]}

    selector = {"matchLabels": {"into": api.namespace}}
    api.create(CLUSTER_ROLES, {"metadata": named("all"), "aggregationRule": {"clusterRoleSelectors": [selector]}})
    for name, resources in (("b", ["pods", "nodes"]), ("a", ["services", "pods"])):
        api.create(CLUSTER_ROLES, {"metadata": named(name, into=api.namespace), "rules": [*map(rule, resources)]})
    aggregate = named("all")["name"]
    api.wait(CLUSTER_ROLES, aggregate, lambda role: role["rules"] == [*map(rule, ["services", "pods", "nodes"])])
    api.delete(CLUSTER_ROLES, named("a")["name"])
    api.wait(CLUSTER_ROLES, aggregate, lambda role: role["rules"] == [rule("pods"), rule("nodes")])
    api.wait(CLUSTER_ROLES, "admin", lambda role: any("deployments" in r["resources"] for r in role["rules"] or ()))


def token_secret(name, account):
    return {"metadata": {"name": name, "annotations": {ACCOUNT_NAME: account}}, "type": TOKEN_SECRET_TYPE}


def test_a_token_secret_is_filled_and_goes_with_its_account(api, cluster):
    account = api.create(SERVICE_ACCOUNTS, {"metadata": {"name": "robot"}, "secrets": [{"name": "spare"}]})
    for name, owner in (("key", "robot"), ("spare", "robot"), ("orphan", "nobody")):
        api.create(SECRETS, token_secret(name, owner))
    secret = api.wait(SECRETS, "key", lambda secret: "data" in secret)
    data = {key: b64decode(value).decode() for key, value in secret["data"].items()}
    token = data.pop("token")
    assert data == {"ca.crt": cluster.authority.certificate.decode(), "namespace": api.namespace}
    assert annotations_of(secret)[ACCOUNT_UID] == uid_of(account)
    expected = SigningKey((cluster.keys / "sa.key").read_bytes()).sign(legacy_claims(account, "key"))
    assert jwt.get_unverified_header(token) == jwt.get_unverified_header(expected)
    assert jwt.decode(token, options={"verify_signature": False}) == legacy_claims(account, "key")

    api.wait_gone(SECRETS, "orphan")
    api.delete(SECRETS, "spare")
    api.wait(SERVICE_ACCOUNTS, "robot", lambda account: "secrets" not in account)
    api.delete(SERVICE_ACCOUNTS, "robot")
    api.wait_gone(SECRETS, "key")


def test_the_token_in_a_secret_logs_in(api, cluster, tmp_path):
    api.create(SECRETS, token_secret("key", "default"))
    token = b64decode(api.wait(SECRETS, "key", lambda secret: "data" in secret)["data"]["token"]).decode()
    (empty := tmp_path / "config").touch()
    flags = f"--server={cluster.server}", f"--certificate-authority={cluster.keys}/ca.crt", f"--token={token}"
    assert f"system:serviceaccount:{api.namespace}:default" in cluster.kubectl(
        "auth", "whoami", *flags, env={"KUBECONFIG": str(empty)}
    )


def test_an_approved_request_makes_a_user(cluster, submit, tmp_path):
    csr = submit(expirationSeconds=3600, extensions=[x509.BasicConstraints(ca=True, path_length=None)])
    certificate = certificate_of(csr)
    assert (certificate.not_valid_after_utc - certificate.not_valid_before_utc).total_seconds() == 3900
    extensions = {type(e.value): e for e in certificate.extensions}
    assert {kind: extension.critical for kind, extension in extensions.items()} == {
        x509.KeyUsage: True,
        x509.ExtendedKeyUsage: False,
        x509.BasicConstraints: True,
        x509.AuthorityKeyIdentifier: False,
    }
    assert not extensions[x509.BasicConstraints].value.ca

    key = KEY.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    credentials = pki.KeyPair(b64decode(csr["status"]["certificate"]), key)
    (config := tmp_path / "jane").write_bytes(
        pki.kubeconfig(cluster.server, cluster.authority.certificate, "jane", credentials)
    )
    user = Api.connect(config).ok("POST", WHO_AM_I, json={})["status"]["userInfo"]
    assert (user["username"], user["groups"]) == ("jane", ["dev", "system:authenticated"])


def test_a_serving_certificate_has_its_names_and_lasts_a_year(submit):
    certificate = certificate_of(submit(signer=KUBELET_SERVING, subject=NODE, usages=SERVER_AUTH, hosts=["node09"]))
    assert (certificate.not_valid_after_utc - certificate.not_valid_before_utc).total_seconds() == 365 * 86400
    assert list(certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value) == [
        x509.DNSName("node09")
    ]


@pytest.mark.parametrize(
    ("signer", "subject", "usages", "hosts", "message"),
    [
        (CLIENT, "CN=jane", SERVER_AUTH, [], "invalid usage for client certificate: server auth"),
        (CLIENT, "CN=jane", ["digital signature"], [], "missing required usage for client certificate: client auth"),
        (KUBELET_CLIENT, "CN=jane", CLIENT_AUTH, ["a"], "subject organization is not system:nodes"),
        (KUBELET_CLIENT, NODE, CLIENT_AUTH, ["a"], "DNS subjectAltNames are not allowed"),
        (
            KUBELET_CLIENT,
            "CN=jane,O=system:nodes",
            SERVER_AUTH,
            [],
            "subject common name does not begin with system:node:",
        ),
        (
            KUBELET_CLIENT,
            NODE,
            ["client auth"],
            [],
            "usages did not match [client auth digital signature key encipherment]",
        ),
        (KUBELET_SERVING, "CN=jane", CLIENT_AUTH, [], "subject organization is not system:nodes"),
        (KUBELET_SERVING, NODE, CLIENT_AUTH, [], "DNS or IP subjectAltName is required"),
        (
            KUBELET_SERVING,
            "CN=a,O=system:nodes",
            CLIENT_AUTH,
            ["a"],
            "usages did not match [digital signature key encipherment server auth]",
        ),
    ],
)
def test_a_signer_keeps_to_its_rules(submit, signer, subject, usages, hosts, message):
    failure = conditions_of(submit(signer=signer, subject=subject, usages=usages, hosts=hosts))[-1]
    assert (failure["type"], failure["reason"], failure["message"]) == ("Failed", "SignerValidationFailure", message)


@pytest.mark.parametrize(
    ("user", "role", "what"),
    [("system:node:node09", "selfnodeclient", "self kubelet"), ("joiner", "nodeclient", "kubelet")],
)
def test_a_kubelet_certificate_is_approved_once_rbac_allows(api, cluster, named, user, role, what):
    def grant(name, role):
        subjects = [{"kind": "Group", "name": api.namespace}]
        binding = {"metadata": named(name), "subjects": subjects, "roleRef": {"kind": "ClusterRole", "name": role}}
        api.create(CLUSTER_ROLE_BINDINGS, binding)

    grant("ask", "system:node-bootstrapper")
    requester, name = Api.connect(cluster.kubeconfig_for(user, [api.namespace])), named("csr")["name"]
    eventually(lambda: requester.create(CSRS, {"metadata": named("csr"), "spec": csr_spec(KUBELET_CLIENT, NODE)}))
    assert api.get(CSRS, name)["status"] == {}

    grant("have", f"system:certificates.k8s.io:certificatesigningrequests:{role}")
    (approval,) = conditions_of(api.wait(CSRS, name, lambda csr: "certificate" in csr["status"]))
    message = f"Auto approving {what} client certificate after SubjectAccessReview."
    assert (approval["type"], approval["reason"], approval["message"]) == ("Approved", "AutoApproved", message)


def test_a_bootstrap_token_signs_the_cluster_info_until_it_expires(api):
    def unpadded(data):
        return urlsafe_b64encode(data).rstrip(b"=")

    public, system, name = api.within("kube-public"), api.within("kube-system"), "bootstrap-token-abc123"
    fields = {"token-id": "abc123", "token-secret": "0123456789abcdef", "usage-bootstrap-signing": "true"}
    system.create(SECRETS, {"metadata": {"name": name}, "type": "bootstrap.kubernetes.io/token", "stringData": fields})
    if not public.exists(CONFIG_MAPS, "cluster-info"):  # a real cluster gets it from kubeadm
        public.create(CONFIG_MAPS, {"metadata": {"name": "cluster-info"}, "data": {"kubeconfig": "clusters: []"}})
    data = public.wait(CONFIG_MAPS, "cluster-info", lambda info: "jws-kubeconfig-abc123" in info["data"])["data"]
    header = unpadded(b'{"alg":"HS256","kid":"abc123"}')
    mac = hmac.digest(b"0123456789abcdef", header + b"." + unpadded(data["kubeconfig"].encode()), "sha256")
    assert data["jws-kubeconfig-abc123"] == (header + b".." + unpadded(mac)).decode()

    system.patch(SECRETS, name, {"stringData": {"expiration": timestamp(time.time() + 1)}})
    system.wait_gone(SECRETS, name)
    public.wait(CONFIG_MAPS, "cluster-info", lambda info: list(info["data"]) == ["kubeconfig"])
