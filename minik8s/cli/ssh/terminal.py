"""Joins the user's keyboard and screen to a login on a node."""

import contextlib
import os
import re
import select
import sys

from minik8s.api.node_shell import packed
from minik8s.api.objects import Object
from minik8s.cluster.home import Home
from minik8s.cluster.nodes import CHUNK, Login, logged_in

from .errand import Errand, harmless, show
from .typed import Typed

_STDIN = 0


def ssh(home: Home, node: str, words: list[str]) -> int:
    """As with the real ssh, the words are joined into one line for the node's shell."""
    script = " ".join(words)
    is_person = not script and sys.stdin.isatty() and sys.stdout.isatty()
    with logged_in(home, node.rpartition("@")[2], script, terminal=is_person) as login:
        return _Terminal(home, login, is_person).run()


class _Terminal:
    def __init__(self, home: Home, login: Login, is_person: bool) -> None:
        self._home, self._login, self._is_person = home, login, is_person
        self._typed, self._text, self._wants_input = Typed(), "", False
        self._choices: list[str] = []

    def run(self) -> int:
        while True:
            try:
                match message := self._next():
                    case {"type": "output"}:
                        show(message)
                    case {"type": "read"}:
                        self._wants_input = True
                    case {"type": "prompt"} if self._is_person:
                        self._prompt(message)
                    case {"type": "run"}:
                        self._text = ""  # or a prompt that claims to continue it would have it run again
                        Errand(self._home, self._login, message).run(self._typed)
                    case {"type": "exit", "code": int(code)}:
                        return code
            except KeyboardInterrupt:
                self._login.send("interrupt")

    def _next(self) -> Object:
        login = self._login
        while not login.arrived:
            sources = [login.socket.fileno(), _STDIN] if self._wants_input else [login.socket.fileno()]
            if login.socket.fileno() in select.select(sources, [], [])[0]:
                login.read()
            else:
                self._wants_input = False
                login.send("input", data=packed(os.read(_STDIN, CHUNK)))
        return login.arrived.popleft()

    def _prompt(self, prompt: Object) -> None:
        self._wants_input = False
        self._use_readline(prompt["id"])
        text = harmless(prompt["text"].encode()).decode().replace("\0", "")
        shown = re.sub(
            r"\x1b\[[0-9;]*m", "\x01\\g<0>\x02", text
        )  # these marks tell readline that a colour has no width
        line: str | None
        try:
            line = input(shown) + "\n"
        except (EOFError, KeyboardInterrupt) as end:
            line = "" if isinstance(end, EOFError) else None
            print("logout" if line == "" else "^C")
        self._text = (self._text if prompt["continued"] else "") + line if line else ""
        self._typed.read(self._text)
        self._login.send("answer", id=prompt["id"], line=line and packed(line.encode(errors="surrogateescape")))

    def _use_readline(self, prompt: int) -> None:
        with contextlib.suppress(ImportError):
            import readline

            def complete(_: str, place: int) -> str | None:
                if place == 0:
                    self._choices = self._ask_for_choices(prompt, readline.get_line_buffer()[: readline.get_endidx()])
                return self._choices[place] if place < len(self._choices) else None

            readline.set_completer(complete)
            readline.set_completer_delims(" \t;&|<>()='\"")
            readline.parse_and_bind("bind ^I rl_complete" if "libedit" in str(readline.__doc__) else "tab: complete")

    def _ask_for_choices(self, prompt: int, before: str) -> list[str]:
        """Each is one plain word, since it becomes part of what was typed."""
        self._login.send("answer", id=prompt, complete=before)
        while (message := self._login.receive())["type"] != "choices":
            if message["type"] == "output":
                show(message)
        return [choice for choice in message["choices"] if re.fullmatch(r"[\w/.~+@:,%][\w/.~+@:,%-]* ?", choice)]
