"""Runs one of the user's programs for a process on the node."""

import contextlib
import os
import re
import select
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from minik8s.api.node_shell import packed, unpacked
from minik8s.api.objects import Object
from minik8s.cluster.home import ClusterError, Home
from minik8s.cluster.nodes import CHUNK, Login

from .commands import for_host
from .copies import Copies
from .typed import EDITORS, Typed

NOT_TYPED = (
    "this is your own program, and runs only as you typed it: not from a script, an alias or a loop, and not with "
    "words that come from the node, such as those of a glob or of $(...)"
)
_CONTROLS = re.compile(rb"\x1b(?!\[[0-9;]*[mHJK])|\x05|\xc2[\x80-\x9f]")


class _AbandonedError(Exception):
    """The process that asked has died."""


class Errand:
    def __init__(self, home: Home, login: Login, request: Object) -> None:
        self._home, self._login, self._request = home, login, request

    def run(self, typed: Typed) -> None:
        name, code = str(self._request["argv"][0]), 1
        try:
            if not (argv := typed.take(self._request["argv"])):
                raise ClusterError(NOT_TYPED)
            with tempfile.TemporaryDirectory(prefix="minik8s-") as folder:
                copies = Copies(Path(folder).resolve(), self._request["cwd"], self._fetch)
                code = self._execute(for_host(argv, copies), copies.cwd, is_editor=name in EDITORS)
                for path, data in copies.changes():
                    self._answer(store=path, data=packed(data))
        except (ClusterError, OSError, ValueError) as error:
            self._answer(fd=2, output=packed(f"{name}: {error}\n".encode(errors="replace")))
        except (KeyboardInterrupt, _AbandonedError):
            self._login.send("interrupt")
            code = 130
        self._answer(code=code)

    def _answer(self, **fields: Any) -> None:
        self._login.send("answer", id=self._request["id"], **fields)

    def _fetch(self, path: str) -> dict[str, str | None]:
        self._answer(fetch=path)
        while not (reply := self._take("files")):
            self._login.read()
        if "problem" in reply:
            raise ClusterError(reply["problem"])
        return dict(reply["files"])

    def _take(self, type_: str) -> Object | None:
        """Shows what output has arrived, and leaves the other messages for later."""
        arrived = self._login.arrived
        for message in list(arrived):
            if message["type"] == "abandoned" and message["id"] == self._request["id"]:
                raise _AbandonedError
            if message["type"] == "output":
                arrived.remove(message)
                show(message)
            elif message["type"] == type_:
                arrived.remove(message)
                return message
        return None

    def _execute(self, argv: list[str], cwd: Path, *, is_editor: bool) -> int:
        """What would go to the screen does so directly, so that `kubectl edit` and `kubectl exec -it` work."""
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HELM_KUBE")}
        environment["KUBECONFIG"] = str(self._home.kubeconfig)
        # Keystrokes that came from the node would drive an editor, and through it a shell.
        given = None if is_editor else self._request["input"]
        captured = [] if is_editor else self._request["captured"]
        stdout, stderr = (subprocess.PIPE if fd in captured else None for fd in (1, 2))
        if given is not None:
            environment |= dict.fromkeys(("KUBE_EDITOR", "EDITOR", "VISUAL"), "false")
        with tempfile.TemporaryFile() as piped:
            piped.write(unpacked(given or ""))
            piped.seek(0)
            stdin = None if given is None else piped
            with subprocess.Popen(argv, stdin=stdin, stdout=stdout, stderr=stderr, cwd=cwd, env=environment) as child:
                try:
                    self._relay({pipe.fileno(): fd for fd, pipe in ((1, child.stdout), (2, child.stderr)) if pipe})
                    return (_wait_for_editor(child) if is_editor else child.wait()) & 255
                finally:
                    child.kill()

    def _relay(self, pipes: dict[int, int]) -> None:
        while pipes:
            for ready in select.select([*pipes, self._login.socket.fileno()], [], [])[0]:
                if ready not in pipes:
                    self._login.read()
                    self._take("")
                elif data := os.read(ready, CHUNK):
                    self._answer(fd=pipes[ready], output=packed(data))
                else:
                    del pipes[ready]


def _wait_for_editor(editor: subprocess.Popen[bytes]) -> int:
    """It has its own use for Ctrl-C."""
    while True:
        with contextlib.suppress(KeyboardInterrupt):
            return editor.wait()


def show(output: Object) -> None:
    stream = sys.stderr if output["fd"] == 2 else sys.stdout
    stream.buffer.write(harmless(unpacked(output["data"])) if stream.isatty() else unpacked(output["data"]))
    stream.buffer.flush()


def harmless(data: bytes) -> bytes:
    """Keeps colours and clearing. Other control sequences can make a terminal answer, as if the user had typed."""
    return _CONTROLS.sub(b"?", data)
