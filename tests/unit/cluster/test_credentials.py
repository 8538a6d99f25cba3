from datetime import timedelta

import pytest
import yaml
from cryptography import x509

from minik8s.cluster import credentials, pki
from minik8s.cluster.home import Home

SERVER = "https://127.0.0.1:1"


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path / "state")
    provision(home)
    return home


def provision(home, server=SERVER):
    """Returns the files that it changed."""
    before = {path: path.stat().st_ino for path in home.own_files()}
    credentials.provision(home, home.credentials, server, server)
    changed = (path for path in home.own_files() if path.stat().st_ino != before.get(path))
    return {str(path.relative_to(home.root)) for path in changed}


def test_only_the_owner_can_read_anything(home):
    assert {path.stat().st_mode & 0o077 for path in [home.root, *home.own_files()]} == {0}


def test_each_component_has_its_own_identity_and_no_other_key(home):
    def subject(path):
        return x509.load_pem_x509_certificate(path.read_bytes()).subject.rfc4514_string()

    assert subject(home.pki / "admin.crt") == "CN=kubernetes-admin,O=system:masters"
    assert {path.parent.name: subject(path) for path in home.credentials.glob("*/client.crt")} == {
        "controller-manager": "CN=system:kube-controller-manager",
        "scheduler": "CN=system:kube-scheduler",
        "kubelet": "CN=system:kubelet:default,O=system:kubelets",
    }
    assert [path.parent.name for path in home.credentials.glob("*/ca.key")] == ["controller-manager"]
    assert {path.parent.name for path in home.credentials.glob("*/sa.key")} == {"apiserver", "controller-manager"}


def test_what_is_in_order_is_left_alone(home):
    assert provision(home) == set()


@pytest.mark.parametrize("damage", [b"", b"junk", pki.new_key()], ids=["empty", "junk", "another key"])
def test_a_damaged_key_is_replaced(home, damage):
    (home.credentials / "scheduler/tls.key").write_bytes(damage)
    assert provision(home) == {"credentials/scheduler/tls.key", "credentials/scheduler/tls.crt"}


def test_certificates_are_renewed_before_they_expire(tmp_path, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(pki, "CERTIFICATE_LIFETIME", timedelta(days=30))
        provision(home := Home(tmp_path))
    changed = provision(home)
    assert {"admin.kubeconfig", "credentials/apiserver/tls.crt", "credentials/kubelet/kubeconfig"} <= changed
    assert not {"pki/ca.crt", "pki/sa.key"} & changed


def test_a_new_authority_reissues_everything(home):
    (home.pki / "ca.key").unlink()
    assert {"admin.kubeconfig", "pki/admin.crt", "credentials/apiserver/tls.crt"} <= provision(home)


def test_the_users_edits_to_the_kubeconfig_outlast_a_new_port(home):
    config = yaml.safe_load(home.kubeconfig.read_text())
    config["contexts"][0]["context"]["namespace"] = "mine"
    config["users"].append({"name": "jane", "user": {"token": "x"}})
    home.kubeconfig.write_text(yaml.safe_dump(config))
    assert provision(home) == set()
    provision(home, "https://127.0.0.1:2")
    config["clusters"][0]["cluster"]["server"] = "https://127.0.0.1:2"
    assert yaml.safe_load(home.kubeconfig.read_text()) == config


@pytest.mark.parametrize("text", [b"", b"{", b"[1]", b"users: 3", b"\xff\xfe\x00"])
def test_a_wrecked_kubeconfig_is_restored(home, text):
    whole = home.kubeconfig.read_bytes()
    home.kubeconfig.write_bytes(text)
    provision(home)
    assert home.kubeconfig.read_bytes() == whole
