from dataclasses import replace
from ipaddress import IPv4Network
from socket import create_server

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minik8s.cluster.components import APISERVER, COMPONENTS, CONTROLLER_MANAGER, SCHEDULER
from minik8s.cluster.home import ClusterError, Home
from minik8s.cluster.ports import with_free_ports
from minik8s.cluster.settings import ALLOWED_FLAGS, MOST_NODES, SERVICE_RANGE, Settings
from minik8s.controllers import manager


def test_flags_are_added_replaced_and_forgotten():
    settings = Settings().with_flags(SCHEDULER, ["--v=2", "leader-elect", "v=4"])
    assert settings.flags == {SCHEDULER: {"v": "4", "leader-elect": "true"}}
    assert settings.with_flags(SCHEDULER, ["v-", "--leader-elect-"]) == Settings()


@pytest.mark.parametrize("flag", ["kubeconfig=/x", "root-ca-file=/x", "bind-address=0.0.0.0", "", "v 4", "nothing-"])
def test_only_listed_flags_pass(flag):
    with pytest.raises(ClusterError, match=r"cannot be passed to the controller-manager\. These can: --v"):
        Settings().with_flags(CONTROLLER_MANAGER, [flag])


def test_every_listed_flag_exists(capsys):
    with pytest.raises(SystemExit):
        manager.main(["--help"])
    assert {f"--{name}" for name in ALLOWED_FLAGS[CONTROLLER_MANAGER]} <= set(capsys.readouterr().out.split())


def test_a_passed_flag_replaces_the_default(tmp_path):
    settings = Settings(ports={CONTROLLER_MANAGER: 1}).with_flags(CONTROLLER_MANAGER, ["controllers=job"])
    arguments = settings.arguments(Home(tmp_path), CONTROLLER_MANAGER)
    assert [flag for flag in arguments if flag.startswith("--controllers")] == ["--controllers=job"]


@given(st.integers(0, MOST_NODES))
def test_the_pod_range_is_just_wide_enough(nodes):
    settings = Settings(nodes=nodes).with_room_for_nodes()
    pod_range = IPv4Network(settings.pod_range)
    assert nodes + 1 <= pod_range.num_addresses // 256 <= max(2 * nodes, 256)
    assert not pod_range.overlaps(IPv4Network(SERVICE_RANGE))
    assert replace(settings, nodes=0).with_room_for_nodes().pod_range == settings.pod_range


@pytest.mark.parametrize(
    ("controllers", "runs"), [("*", True), ("job", True), ("*,-job", False), ("ttl", False), ("job,-job", True)]
)
def test_it_knows_which_controllers_run(controllers, runs):
    settings = Settings().with_flags(CONTROLLER_MANAGER, [f"controllers={controllers}"])
    assert settings.runs_controller("job-controller", "job") == runs
    assert not replace(settings, stopped=[CONTROLLER_MANAGER]).runs_controller("job")


def test_settings_are_remembered(tmp_path):
    settings = Settings(nodes=5, speed=2.5, stopped=[SCHEDULER]).with_flags(SCHEDULER, ["v=4"])
    settings.save(Home(tmp_path))
    assert Settings.load(Home(tmp_path)) == settings


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        '{"nodes": "many"}',
        '{"colour": 1}',
        '{"flags": {"scheduler": 1}}',
        '{"pod_range": "all"}',
        '{"ports": {"apiserver": "6443"}}',
    ],
)
def test_damaged_settings_are_explained(tmp_path, text):
    Home(tmp_path).settings.write_text(text)
    with pytest.raises(ClusterError, match="is damaged"):
        Settings.load(Home(tmp_path))


def test_a_taken_port_moves_unless_the_user_chose_it_or_it_is_our_own():
    settings = with_free_ports(Settings(), in_use={})
    assert len(set(settings.ports.values())) == len(COMPONENTS)
    with create_server(("127.0.0.1", settings.ports[APISERVER])):
        assert with_free_ports(settings, in_use=settings.ports) == settings
        moved = with_free_ports(settings, in_use={}).ports
        assert [name for name in moved if moved[name] != settings.ports[name]] == [APISERVER]
        with pytest.raises(ClusterError, match="already in use"):
            with_free_ports(replace(settings, port_is_fixed=True), in_use={})
