from types import SimpleNamespace

import pytest

from minik8s.controllers.choice import UPSTREAM_NAMES, choose
from minik8s.controllers.manager import CONTROLLERS, main
from minik8s.runtime.process import FatalError

JOB = SimpleNamespace(name="job-controller", aliases=("job",), on_by_default=True)
NODES = SimpleNamespace(name="node-lifecycle-controller", aliases=("nodelifecycle",), on_by_default=True)
TOKENS = SimpleNamespace(name="token-cleaner-controller", aliases=("tokencleaner",), on_by_default=False)


@pytest.mark.parametrize(
    ("wanted", "chosen"),
    [
        ("*", [JOB, NODES]),
        ("*,tokencleaner", [JOB, NODES, TOKENS]),
        ("*,-nodelifecycle", [JOB]),
        ("-node-lifecycle-controller, *", [JOB]),
        ("job", [JOB]),
        ("job,-job", [JOB]),
        ("-job", []),
        ("*,-route,-selinux-warning-controller", [JOB, NODES]),
    ],
)
def test_choosing(wanted, chosen):
    assert choose([JOB, NODES, TOKENS], wanted) == chosen


@pytest.mark.parametrize(
    ("wanted", "complaint"),
    [
        ("*,-nodelifecicle", 'not in the list of known controllers; did you mean "nodelifecycle"'),
        ("*,route", 'does not have the controller "route", so it cannot be switched on'),
    ],
)
def test_a_bad_name_is_explained(wanted, complaint):
    with pytest.raises(FatalError, match=complaint):
        choose([JOB, NODES, TOKENS], wanted)


def test_no_name_is_ambiguous_and_every_alias_is_upstreams():
    names = [name for controller in CONTROLLERS for name in {controller.name, *controller.aliases}]
    assert len(names) == len(set(names))
    assert {alias for controller in CONTROLLERS for alias in controller.aliases} <= UPSTREAM_NAMES


def test_help_lists_the_controllers(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--help"])
    assert "serviceaccount-controller (serviceaccount)" in capsys.readouterr().out
