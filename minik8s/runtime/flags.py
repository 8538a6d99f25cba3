"""Command-line flags of the components, with Go's spelling of values."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from minik8s.api.times import parse_duration

T = TypeVar("T")


class Flags(argparse.ArgumentParser):
    """A parser that has `--v`, and shows the reason when a value is refused."""

    def __init__(self, component: str, description: str) -> None:
        super().__init__(prog=f"minik8s {component}", description=description, allow_abbrev=False)
        self.add_argument("--v", "-v", type=int, default=0, help="log verbosity; 4 and above logs every decision")

    def add(self, name: str, parse: Callable[[str], T], default: str | None, purpose: str, **options: Any) -> None:
        """Adds a flag. Its default is text, as the user would type it."""

        def checked(text: str) -> T:
            try:
                return parse(text)
            except ValueError as error:
                raise argparse.ArgumentTypeError(str(error)) from error

        if parse is boolean:
            options |= {"nargs": "?", "const": True}
        purpose += f" (default {default})" if default else ""
        self.add_argument(name, type=checked, default=default, help=purpose, metavar="VALUE", **options)

    def add_client_flags(self) -> None:
        """The flags of every component that is a client of the API server."""
        self.add("--kubeconfig", Path, None, "the API server to talk to, and the credentials", required=True)
        self.add("--speed", positive_number, "1", "divides every simulated wait")

    def add_serving_flags(self, port: int) -> None:
        self.add("--bind-address", str, "127.0.0.1", "the address to listen on")
        self.add("--secure-port", port_number, str(port), "the HTTPS port; 0 serves nothing")
        self.add("--tls-cert-file", Path, None, "the serving certificate")
        self.add("--tls-private-key-file", Path, None, "the serving certificate's key")
        self.add("--client-ca-file", Path, None, "the authority that signs client certificates")

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}\nSee `{self.prog} --help`.\n")


def boolean(text: str) -> bool:
    if text.lower() not in ("true", "t", "1", "false", "f", "0"):
        raise ValueError(f'"{text}" is neither true nor false')
    return text.lower() in ("true", "t", "1")


def duration(text: str) -> float:
    if (seconds := parse_duration(text)) <= 0:
        raise ValueError(f'the duration "{text}" must be greater than zero')
    return seconds


def positive_number(text: str) -> float:
    if not 0 < (number := float(text)) < math.inf:
        raise ValueError(f"{text} must be greater than zero")
    return number


def positive_count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ValueError(f'"{text}" must be a whole number, 1 or more')
    return int(text)


def port_number(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise ValueError(f'"{text}" is not a port: it must be a number from 0 to 65535')
    return int(text)
