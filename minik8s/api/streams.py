"""What the API server and the kubelet agree on: who they are to each other, and the options of logs and exec."""

import re
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import parse_qs

from .errors import bad_request

KUBELET_GROUP = "system:kubelets"
KUBELET_CLIENT = "kube-apiserver-kubelet-client"
"""The common name in the certificate that the API server shows to kubelets."""
KUBELET_SERVER_NAME = "kubelet"
"""The name that a kubelet's serving certificate must have, whatever its address."""
REGISTRATION_PATH = "/kubelets"


class Query:
    """A query string, read as Kubernetes reads it."""

    def __init__(self, text: bytes) -> None:
        self.values = parse_qs(text.decode(errors="replace"), keep_blank_values=True)

    def every(self, name: str) -> list[str]:
        return self.values.get(name, [])

    def text(self, name: str) -> str:
        return next(iter(self.every(name)), "")

    def flag(self, name: str) -> bool:
        return name in self.values and self.text(name).lower() not in ("0", "false")

    def number(self, name: str) -> int | None:
        if name not in self.values:
            return None
        if not re.fullmatch(r"[-+]?[0-9]{1,18}", text := self.text(name)):
            raise bad_request(f'strconv.ParseInt: parsing "{text}": invalid syntax')
        return int(text)

    def time(self, name: str) -> float | None:
        if not (text := self.text(name)):
            return None
        try:
            if (moment := datetime.fromisoformat(text)).tzinfo:
                return moment.timestamp()
        except ValueError:
            pass
        raise bad_request(f'parsing time "{text}" as "2006-01-02T15:04:05Z07:00": cannot parse it')

    def ports(self) -> list[int]:
        """Those of a port-forward over plain WebSocket channels, of which there are 256."""
        texts = [text for value in self.every("ports") for text in value.split(",")]
        if len(texts) > 128 or not all(map(is_port, texts)):
            raise bad_request('query parameter "ports" must list at most 128 ports, each from 1 to 65535')
        return [int(text) for text in texts]


def is_port(text: str) -> bool:
    return re.fullmatch("[0-9]{1,5}", text) is not None and 0 < int(text) < 65536


@dataclass(frozen=True)
class LogOptions:
    follow: bool = False
    previous: bool = False
    timestamps: bool = False
    since_seconds: int | None = None
    since_time: float | None = None
    tail_lines: int | None = None
    limit_bytes: int | None = None

    @classmethod
    def of(cls, query: Query) -> "LogOptions":
        flags = query.flag("follow"), query.flag("previous"), query.flag("timestamps")
        since = query.number("sinceSeconds"), query.time("sinceTime")
        return cls(*flags, *since, query.number("tailLines"), query.number("limitBytes"))


@dataclass(frozen=True)
class ExecOptions:
    """For attach too, which has no command."""

    stdin: bool
    stdout: bool
    stderr: bool
    tty: bool
    command: list[str]

    @classmethod
    def of(cls, query: Query) -> "ExecOptions":
        stdin, stdout, stderr, tty = map(query.flag, ("stdin", "stdout", "stderr", "tty"))
        if not (stdin or stdout or stderr):
            raise bad_request("you must specify at least 1 of stdin, stdout, stderr")
        # A terminal has one screen.
        return cls(stdin, stdout, stderr and not tty, tty, query.every("command"))
