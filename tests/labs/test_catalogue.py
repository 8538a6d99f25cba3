"""Every lab: untouched it fails, right answers pass, and wrong ones fail."""

import pytest

from minik8s.labs import proof
from minik8s.labs.library import BUILT_IN, load


@pytest.mark.sampled(4)
@pytest.mark.timeout(400)
@pytest.mark.parametrize("path", sorted(BUILT_IN.rglob("*.yaml")), ids=lambda path: path.stem)
def test_lab(home, path):
    lab = load(path)
    for trial in proof.trials(lab):
        verdict = proof.play(home, path.stem, lab, trial)
        assert not verdict.problem, f"{trial.name}: {verdict.problem}\n{verdict.grade}"
