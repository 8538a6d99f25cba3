"""`trace`: prints a story, a line for each change."""

import sys
import time
from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from minik8s.api.errors import UnreachableError
from minik8s.api.objects import namespace_of
from minik8s.cluster.components import APISERVER, CONTROLLER_MANAGER, KUBELET, SCHEDULER
from minik8s.cluster.home import Home
from minik8s.insight.history import USER
from minik8s.insight.reader import Reader
from minik8s.insight.story import Cut, Line, Story
from minik8s.insight.study import refuse_in_exam

from .status import observe_running

_COLOURS = {USER: "bold", CONTROLLER_MANAGER: "magenta", SCHEDULER: "yellow", KUBELET: "green", APISERVER: "cyan"}


def printable(text: str) -> str:
    """Objects hold other people's text, which must not be able to drive the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


class Teller:
    def __init__(self, with_namespaces: bool = False) -> None:
        self.console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
        self._with_namespaces, self._day = with_namespaces, time.strftime("%F")

    def tell(self, line: Line, when: str) -> None:
        actor, namespace = line.change.actor, namespace_of(line.change.new)
        who, what = printable(f"{actor.name:25} "), printable(line.words or "")
        where = f"  (in {namespace})" if self._with_namespaces and namespace else ""
        if self.console.is_terminal:
            self.console.print(
                Text.assemble((f"{when}  ", "dim"), (who, _COLOURS[actor.component]), what, (where, "dim"))
            )
        else:
            print(f"{when}  {who}{what}{where}")

    def tell_all(self, entries: Iterable[Line | Cut]) -> None:
        for entry in entries:
            if isinstance(entry, Cut):
                before = time.strftime("%F %T", time.localtime(entry.time)) if entry.time else "now"
                self.console.print(f"... the story is cut: what happened before {before} was compacted", style="dim")
            elif entry.words:
                moment = time.localtime(entry.change.time)
                if (day := time.strftime("%F", moment)) != self._day:
                    self.console.print(day, style="dim")
                    self._day = day
                self.tell(entry, f"{time.strftime('%T', moment)}.{int(entry.change.time % 1 * 1000):03}")
        sys.stdout.flush()


def trace(home: Home, text: str | None, namespace: str | None, everywhere: bool, follow: bool) -> None:
    refuse_in_exam(home, "`minik8s trace`")
    observe_running(home)
    reader = Reader(home)
    root = reader.target(text, namespace) if text else None
    scope = "" if everywhere else namespace or reader.default_namespace()
    story, teller = Story(reader, root, scope), Teller(not root.resource.namespaced if root else everywhere)
    past = list(story.read())
    if root and not any(isinstance(entry, Line) for entry in past) and not reader.find(*root):
        if not follow:
            raise reader.not_found(root)
        print(f"There is no {root} yet. Waiting for it.", file=sys.stderr)
        past = []
    elif not past and not follow:
        print(f"Nothing has happened in the namespace {scope}. -A shows the whole cluster.", file=sys.stderr)
    teller.tell_all(past)
    if follow:
        _follow(home, story, teller)


def _follow(home: Home, story: Story, teller: Teller) -> None:
    is_lost = False
    while True:
        refuse_in_exam(home, "`minik8s trace`")
        try:
            teller.tell_all(story.read(wait=2))
            is_lost = False
        except UnreachableError:
            if not is_lost:
                print("The API server does not answer. Waiting for it.", file=sys.stderr)
            is_lost = True
        time.sleep(0.5 if is_lost else 0.05)
