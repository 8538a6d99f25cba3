"""systemctl, for the two services that a node has."""

import contextlib
import re
import time

from minik8s.api.tables import table

from ...machines import services, units
from ...machines.layout import version_of
from ...machines.node import Node
from ...system.inodes import Link
from ...system.process import Process, which
from ..command import Command, command
from ..options import CommandError
from .access import node_of
from .journal import journal_lines

_WANTED = "/etc/systemd/system/multi-user.target.wants"
_QUESTIONS = ("status", "is-active", "is-enabled", "is-failed", "cat", "show")
_ORDERS = ("start", "stop", "restart", "reload-or-restart", "try-restart", "enable", "disable")
_NOT_RUNNING, _NO_SUCH_UNIT = 3, 4


@command("now no-pager l|full q|quiet a|all failed value n|lines= t|type= state= p|property=")
async def systemctl(run: Command) -> int:
    node, (verb, *names) = node_of(run.process), run.operands or ["list-units"]
    if verb in ("daemon-reload", "daemon-reexec"):
        services.reload_units(node)
        return 0
    if verb in ("list-units", "list-unit-files") or (verb == "status" and not names):
        await run.write(_listing(node, files=verb == "list-unit-files", only_failed="failed" in run))
        return 0
    if verb not in (*_QUESTIONS, *_ORDERS):
        raise CommandError(f"Unknown command verb '{verb}', or one that minik8s does not simulate.")
    if not names:
        raise CommandError("Too few arguments.")
    code = 0
    for unit in (name.removesuffix(".service") for name in names):
        await run.process.work()
        if unit not in node.state.services or not services.loaded_definition(node, unit):
            await run.write(f"Unit {unit}.service could not be found.\n", 2)
            code = _NO_SUCH_UNIT if verb in _QUESTIONS else 5
            continue
        is_stale = units.definition_of(node.files, unit) != services.loaded_definition(node, unit)
        if is_stale and not verb.startswith("is-"):
            changed = f"The unit file, source configuration file or drop-ins of {unit}.service changed on disk"
            await run.write(f"Warning: {changed}. Run 'systemctl daemon-reload' to reload units.\n", 2)
        text, its_code = _answer(run, node, verb, unit) if verb in _QUESTIONS else (_obey(run, node, verb, unit), 0)
        await run.write("" if "q" in run else text, 1 if verb in _QUESTIONS else 2)
        code = its_code or code
    return code


async def service(process: Process) -> int:
    return await process.execute(["systemctl", *process.argv[2:3], *process.argv[1:2]])


async def kubelet(process: Process) -> int:
    if process.argv[1:] != ["--version"]:
        name = process.argv[0].rpartition("/")[2]
        return await process.fail(f"minik8s runs this only as a service. Use `systemctl start {name}`.")
    path = which(process.files, process.env, process.argv[0]) or ""
    await process.write(f"{'Kubernetes' if 'kubelet' in path else 'containerd'} {version_of(process.files, path)}\n")
    return 0


containerd = kubelet


def _obey(run: Command, node: Node, verb: str, unit: str) -> str:
    link, said = f"{_WANTED}/{unit}.service", ""
    if verb == "enable" and not _is_enabled(node, unit):
        run.files.make_directories(_WANTED)
        target = run.files.create(link, Link(f"{units.FOLDERS[0]}/{unit}.service")).target
        said = f"Created symlink {link} → {target}.\n"
    elif verb == "disable":
        with contextlib.suppress(FileNotFoundError):
            run.files.remove(link)
            said = f'Removed "{link}".\n'
    if verb == "stop" or (verb == "disable" and "now" in run):
        services.stop(node, unit)
    elif verb == "try-restart" and not node.state.services[unit].active:
        pass
    elif verb.endswith("start") or "now" in run:
        services.start(node, unit, again=verb.endswith("restart"))
    return said


def _answer(run: Command, node: Node, verb: str, unit: str) -> tuple[str, int]:
    (active, detail), is_up = _activity(node, unit), node.state.services[unit].is_up
    match verb:
        case "is-active":
            return f"{active}\n", 0 if is_up else _NOT_RUNNING
        case "is-failed":
            return f"{active}\n", 1  # a service that is always restarted never counts as failed
        case "is-enabled":
            return f"{_enablement(node, unit)}\n", int(not _is_enabled(node, unit))
        case "cat":
            return units.definition_of(node.files, unit), 0
        case "show":
            facts = {"ActiveState": active, "SubState": detail, "UnitFileState": _enablement(node, unit)}
            wanted = [name for name in ",".join(run.all("p")).split(",") if name in facts] if "p" in run else facts
            return "".join(f"{'' if 'value' in run else f'{name}='}{facts[name]}\n" for name in wanted), 0
    return _status(node, unit, run.number("n", 10)), 0 if is_up else _NOT_RUNNING


def _is_enabled(node: Node, unit: str) -> bool:
    return bool(node.files.find(f"{_WANTED}/{unit}.service", follow=False))


def _enablement(node: Node, unit: str) -> str:
    return "enabled" if _is_enabled(node, unit) else "disabled"


def _activity(node: Node, unit: str) -> tuple[str, str]:
    its = node.state.services[unit]
    if its.is_up:
        return "active", "running"
    return ("activating", "auto-restart") if its.active else ("inactive", "dead")


def _title(node: Node, unit: str) -> str:
    return str([unit, *re.findall(r"(?m)^Description=(.*)", services.loaded_definition(node, unit))][-1])


def _status(node: Node, unit: str, count: int) -> str:
    its, definition, pid = node.state.services[unit], services.loaded_definition(node, unit), node.pid_of(unit)
    main, *drop_ins = re.findall(r"(?m)^# (/\S+\.service\S*)$", definition)
    since = time.strftime("%a %F %T UTC", time.gmtime(its.since or node.fleet.booted))
    lines = [
        f"{'●' if its.active else '○'} {unit}.service - {_title(node, unit)}",
        f"     Loaded: loaded ({main}; {_enablement(node, unit)}; preset: enabled)",
    ]
    for place, (folder, _, name) in enumerate(path.rpartition("/") for path in drop_ins):
        lines += [f"{'' if place else 'Drop-In:':>12} {folder}", f"{'':13}└─{name}"]
    result = " (Result: exit-code)" * bool(its.exit_code)
    lines.append("     Active: {} ({}){} since {}".format(*_activity(node, unit), result, since))
    words = " ".join(services.command_line(node, unit))
    if its.is_up:
        lines += [
            f"   Main PID: {pid} ({unit})",
            f"     CGroup: /system.slice/{unit}.service",
            f"{'':13}└─{pid} {words}",
        ]
    elif its.active:
        lines.append(
            f"    Process: {pid} ExecStart={words} (code=exited, status={services.exit_status(its.exit_code)})"
        )
    return "\n".join([*lines, "", *(journal_lines(node, [unit])[-count:] if count else ()), ""])


def _listing(node: Node, *, files: bool, only_failed: bool) -> str:
    names = [] if only_failed else sorted(node.state.services)
    if files:
        return table([["UNIT FILE", "STATE"], *([f"{unit}.service", _enablement(node, unit)] for unit in names)], 1)
    rows = ([f"{unit}.service", "loaded", *_activity(node, unit), _title(node, unit)] for unit in names)
    return table([["UNIT", "LOAD", "ACTIVE", "SUB", "DESCRIPTION"], *rows], 1)
