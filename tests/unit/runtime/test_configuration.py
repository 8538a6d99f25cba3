"""Flags, kubeconfig files and the clock."""

import ssl

import pytest
import yaml

from minik8s.cluster import pki
from minik8s.runtime.clock import Clock
from minik8s.runtime.component import component_flags
from minik8s.runtime.kubeconfig import load_kubeconfig
from minik8s.runtime.process import FatalError


def parse(*arguments):
    return component_flags("scheduler", "").parse_args(["--kubeconfig=x", *arguments])


@pytest.mark.parametrize(
    ("arguments", "name", "value"),
    [
        ([], "leader_elect", True),
        (["--leader-elect"], "leader_elect", True),
        (["--leader-elect=False"], "leader_elect", False),
        ([], "leader_elect_resource_name", "kube-scheduler"),
        (["--leader-elect-lease-duration", "1m30s"], "leader_elect_lease_duration", 90),
        (["-v=4"], "v", 4),
    ],
)
def test_flags_take_gos_spelling(arguments, name, value):
    assert getattr(parse(*arguments), name) == value


@pytest.mark.parametrize(
    ("argument", "complaint"),
    [
        ("--leader-elect=maybe", '"maybe" is neither true nor false'),
        ("--leader-elect-retry-period=2", "write it with a unit"),
        ("--leader-elect-retry-period=0s", "must be greater than zero"),
        ("--speed=nan", "must be greater than zero"),
        ("--secure-port=65536", "is not a port"),
        ("--spee=2", "unrecognized arguments: --spee=2"),
    ],
)
def test_a_bad_flag_is_named(argument, complaint, capsys):
    with pytest.raises(SystemExit, match="2"):
        parse(argument)
    assert complaint in capsys.readouterr().err


def kubeconfig(folder, cluster, user):
    sections = {"cluster": cluster, "user": user, "context": {"cluster": "it", "user": "it"}}
    config = {f"{name}s": [{"name": "it", name: content}] for name, content in sections.items()}
    (folder / "config").write_text(yaml.safe_dump(config | {"current-context": "it"}))
    return folder / "config"


def test_files_are_found_beside_the_kubeconfig(tmp_path):
    (tmp_path / "ca").write_bytes(pki.new_authority().certificate)
    (tmp_path / "token").write_text("secret\n")
    cluster = {"server": "https://server.invalid/", "certificate-authority": "ca"}
    server, tls, token = vars(load_kubeconfig(kubeconfig(tmp_path, cluster, {"tokenFile": "token"}))).values()
    assert (server, token, tls.verify_mode) == ("https://server.invalid", "secret", ssl.CERT_REQUIRED)
    assert len(tls.get_ca_certs()) == 1


@pytest.mark.parametrize(
    ("cluster", "user", "complaint"),
    [
        ({}, {}, "the field 'server' is missing"),
        ({"server": "x"}, {"exec": {}}, "its user has `exec`"),
        ({"server": "x", "certificate-authority": "absent"}, {}, "No such file"),
        ({"server": "x", "certificate-authority-data": "AAAA"}, {}, "cannot use the kubeconfig"),
    ],
)
def test_an_unusable_kubeconfig_is_explained(tmp_path, cluster, user, complaint):
    with pytest.raises(FatalError, match=complaint):
        load_kubeconfig(kubeconfig(tmp_path, cluster, user))


@pytest.mark.parametrize("text", ["", "[1]", "{", "current-context: a", "{current-context: a, contexts: 3}"])
def test_a_file_that_is_no_kubeconfig_is_refused(tmp_path, text):
    (tmp_path / "config").write_text(text)
    with pytest.raises(FatalError, match="cannot use the kubeconfig"):
        load_kubeconfig(tmp_path / "config")


def test_speed_divides_waits_but_not_the_time():
    clock = Clock(speed=10, now=lambda: 103)
    assert (clock.wall(40), clock.remaining(since=100, simulated_seconds=40)) == (4, 1)
