"""`why`: prints a finding, with its causes below it."""

from collections.abc import Iterator

from minik8s.cluster.components import APISERVER, COMPONENTS
from minik8s.cluster.home import ClusterError, Home
from minik8s.insight.reader import Reader
from minik8s.insight.study import refuse_in_exam
from minik8s.insight.why import explain, explain_component
from minik8s.insight.why.finding import Finding
from minik8s.insight.why.reach import explain_reach, parse_destination

from .trace import printable


def why(home: Home, text: str, namespace: str | None, reach: str | None) -> bool:
    """Returns whether all is well."""
    refuse_in_exam(home, "`minik8s why`")
    finding = _ask(Reader(home), text, namespace, reach)
    print(*map(printable, _lines(finding)), sep="\n")
    if commands := dict.fromkeys(_commands(finding)):
        print("\nNext:", *map(printable, commands), sep="\n  ")
    return finding.is_well


def _ask(reader: Reader, text: str, namespace: str | None, reach: str | None) -> Finding:
    if (component := text.removeprefix("component/").removeprefix("kube-")) in COMPONENTS and not reach:
        return explain_component(reader, component)
    if "/" not in text:
        raise ClusterError(
            f'"{text}" names nothing. Write TYPE/NAME, as in deploy/web, or one of: {", ".join(COMPONENTS)}.'
        )
    if not reader.admin.is_healthy(APISERVER):
        return explain_component(reader, APISERVER)
    target = reader.target(text, namespace)
    if reach is None:
        return explain(reader, target)
    return explain_reach(reader, target, parse_destination(reader, reach, target.key.namespace))


def _lines(finding: Finding) -> Iterator[str]:
    yield finding.summary
    yield from (f"  {detail}" for detail in finding.details)
    for cause in finding.causes:
        first, *rest = _lines(cause)
        yield f"  because: {first}"
        yield from (f"  {line}" for line in rest)


def _commands(finding: Finding) -> Iterator[str]:
    """Those for the deepest cause come first."""
    for cause in finding.causes:
        yield from _commands(cause)
    yield from finding.commands
