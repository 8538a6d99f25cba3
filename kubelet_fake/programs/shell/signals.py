"""The names of Linux's signals."""

from ..options import CommandError

_NAMES = """HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU
URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS"""
NAMES = dict(enumerate(["EXIT", *_NAMES.split()]))
_NUMBERS = {spelling: number for number, name in NAMES.items() for spelling in (name, f"SIG{name}", str(number))}


def number_of(name: str) -> int | None:
    """Takes `TERM`, `SIGTERM`, `term` or `15`."""
    return _NUMBERS.get(name.upper())


def refuse_stopping(number: int) -> None:
    if NAMES[number] in ("STOP", "TSTP", "TTIN", "TTOU"):
        raise CommandError("minik8s does not simulate stopping a process")
