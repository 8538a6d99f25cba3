"""The programs that containers and nodes can run. Each is a coroutine that takes its Process."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module

from ..system.process import Process, Program
from . import basic, net, node, servers, shell, text

# Each area lists its modules with the programs in them. A module is imported when one of them first runs.
_AREAS = (shell, basic, text, net, servers, node)


def _catalogue() -> Iterator[tuple[str, str]]:
    for area in _AREAS:
        for module, names in area.PROGRAMS.items():
            yield from ((name, f"{area.__name__}.{module}") for name in names.split())


MODULES = dict(_catalogue())


@cache
def program_named(name: str) -> Program:
    """The program `http-echo` is the function `http_echo` or, where Python has that name, `http_echo_`."""
    if name not in MODULES:
        return _not_simulated
    functions, identifier = vars(import_module(MODULES[name])), name.replace("-", "_").replace(".", "_")
    program: Program = functions.get(f"{identifier}_") or functions[identifier]
    return program


async def _not_simulated(process: Process) -> int:
    return await process.fail("the real image has this program, but minik8s does not simulate it", 126)
