"""The docs say what the code does."""

import re

import pytest

from minik8s.apiserver.admission.unsupported import GAPS
from minik8s.controllers.manager import CONTROLLERS
from tests.harness.programs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def gap_table():
    def row(gap):
        resources = ", ".join(resource.partition(".")[0] for resource in gap.resources)
        return f"| {resources} | {gap.warning[0].upper()}{gap.warning[1:]} |\n"

    return "".join(map(row, GAPS))


def test_every_warning_is_listed():
    assert f"|---|---|\n{gap_table()}\n" in (ROOT / "docs/compatibility.md").read_text()


def test_every_controller_is_described():
    headings = "".join(re.findall(r"(?m)^### .*", (ROOT / "docs/controllers.md").read_text()))
    assert [controller.name for controller in CONTROLLERS if controller.name not in headings] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text())
            assert anchor in [re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings]
