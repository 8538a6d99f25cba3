"""The programs that containers and nodes can run. Each is a coroutine that takes its Process."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from types import ModuleType

from ..system.process import Process, Program
from . import basic, net, node, servers, shell, text

# Each area lists its modules with the programs in them. A module is imported when one of them first runs.
_AREAS = (shell, basic, text, net, servers)


def _catalogue(*areas: ModuleType) -> Iterator[tuple[str, str]]:
    for area in areas:
        for module, names in area.PROGRAMS.items():
            yield from ((name, f"{area.__name__}.{module}") for name in names.split())


MODULES, NODE_MODULES = dict(_catalogue(*_AREAS)), dict(_catalogue(node))


@cache
def program_named(name: str) -> Program:
    """The program `http-echo` is the function `http_echo` or, where Python has that name, `http_echo_`."""
    return _load(MODULES[name], name) if name in MODULES else not_simulated


def node_program_named(name: str) -> Program:
    return _load(NODE_MODULES[name], name) if name in NODE_MODULES else program_named(name)


def _load(module: str, name: str) -> Program:
    functions, identifier = vars(import_module(module)), "bracket" if name == "[" else name.replace("-", "_")
    program: Program = functions.get(f"{identifier}_") or functions[identifier]
    return program


async def not_simulated(process: Process) -> int:
    return await process.fail("the real image has this program, but minik8s does not simulate it", 126)
