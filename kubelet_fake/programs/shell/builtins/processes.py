"""Builtins for signals and jobs."""

from collections.abc import Sequence

from ....system.process import SIGTERM, Process
from ....system.terminal import Terminal
from ...options import CommandError
from ..conditions import integer
from ..escapes import quote
from ..jobs import wait_for
from ..signals import NAMES, number_of, refuse_stopping
from ..state import ERR, Shell
from ..syntax import Dialect
from .options import parse_flags

_LONGEST_TRAP = 65536


async def trap(shell: Shell, arguments: Sequence[str]) -> int:
    flags, operands = parse_flags(arguments, "p")
    if flags or not operands:
        for number, action in sorted(shell.traps.items()):
            await shell.process.write(f"trap -- {quote(action, always=True)} {NAMES.get(number, 'ERR')}\n")
        return 0
    action, *names = ["-", *operands] if len(operands) == 1 or operands[0].isdigit() else operands
    if len(action) > _LONGEST_TRAP:
        raise CommandError("action too long")
    for name in names[:64]:
        is_dash = shell.dialect is Dialect.DASH
        signal = ERR if name == "ERR" and not is_dash else number_of(name)
        if signal is None or (is_dash and name.startswith("SIG")):
            raise CommandError(f"{name}: {'bad trap' if is_dash else 'invalid signal specification'}")
        shell.traps[signal] = action
        if action == "-":
            del shell.traps[signal]
            shell.process.handlers.pop(signal, None)
        shell.listen()
    return 0


def _job_number(shell: Shell, spec: str) -> int:
    name, newest_first = spec.removeprefix("%"), list(reversed(shell.jobs))
    if name in ("", "%", "+", "-"):
        found = newest_first[name == "-" :]
    else:
        found = [number for number in newest_first if name == str(number) or shell.jobs[number].text.startswith(name)]
    if not found:
        raise CommandError(f"{spec}: no such job", 1 if shell.is_bash else 2)
    return found[0]


def _targets(shell: Shell, spec: str) -> list[Process]:
    everyone = shell.process.namespace.processes
    if spec.startswith("%"):
        job = shell.jobs[_job_number(shell, spec)].processes
        return [process for process in everyone.values() if process in job or process.group == job[0].pid]
    if (pid := integer(shell, spec)) == -1:
        return [process for process in everyone.values() if process.pid not in (1, shell.process.pid)]
    if pid <= 0:
        return [process for process in everyone.values() if process.group == (-pid or shell.process.group)]
    return [everyone[pid]] if pid in everyone else []


async def kill(shell: Shell, arguments: Sequence[str]) -> int:
    match list(arguments):
        case ["-l"]:
            await shell.process.write("".join(f"{number:2}) {name}\n" for number, name in NAMES.items() if number))
            return 0
        case ["-l", name]:
            answer = NAMES.get(integer(shell, name) & 127) if name.isdigit() else number_of(name)
            await shell.process.write(f"{answer or name}\n")
            return 0
        case ["-s" | "-n", name, *specs]:
            pass
        case [flag, *specs] if flag.startswith("-") and flag != "--":
            name = flag[1:]
        case specs:
            name = str(SIGTERM)
    if (number := number_of(name)) is None:
        raise CommandError(f"{name}: invalid signal specification")
    refuse_stopping(number)
    if not (specs := [spec for spec in specs if spec != "--"]):
        raise CommandError("usage: kill [-s SIGNAL | -SIGNAL] PID|%JOB...", 2)
    return max([await _signal(shell, spec, number) for spec in specs])


async def _signal(shell: Shell, spec: str, number: int) -> int:
    await shell.work()
    targets, uid = _targets(shell, spec), shell.process.files.user.uid
    allowed = [process for process in targets if uid in (0, process.files.user.uid)]
    for process in allowed:
        process.signal(number)
    if not allowed:
        await shell.complain(f"can't kill pid {spec}: {'Operation not permitted' if targets else 'No such process'}")
    # A target that dies of it, this shell included, has done so before the next command.
    await shell.process.sleep(0)
    return int(not allowed)


async def wait(shell: Shell, arguments: Sequence[str]) -> int:
    """A trapped signal ends the wait at once, which is how scripts stop promptly on TERM."""
    flags, specs = parse_flags(arguments, "n")
    status = await shell.unless_signalled(_wait_for_any(shell) if flags else _wait_for_all(shell, specs))
    return 128 + shell.pending[0] if status is None else status


def _children(shell: Shell) -> dict[int, list[Process]]:
    return {n: job.processes for n, job in shell.jobs.items() if job.processes[0].parent_pid == shell.process.pid}


async def _wait_for_all(shell: Shell, specs: Sequence[str]) -> int:
    status, children = 0, _children(shell)
    by_pid = {process.pid: number for number, processes in children.items() for process in processes}
    for spec in specs or [f"%{number}" for number in children]:
        number = _job_number(shell, spec) if spec.startswith("%") else by_pid.get(integer(shell, spec), 0)
        status = await wait_for(shell, children[number]) if number in children else 127
        shell.jobs.pop(number, None)
    return status if specs else 0


async def _wait_for_any(shell: Shell) -> int:
    if not (children := _children(shell)):
        return 127
    await Process.wait_for_any([processes[-1] for processes in children.values()])
    number = next(number for number, processes in children.items() if processes[-1].exit_code is not None)
    return await wait_for(shell, shell.jobs.pop(number).processes)


def job_line(shell: Shell, number: int) -> str:
    job, newest = shell.jobs[number], list(shell.jobs)[-2:]
    code, mark = job.processes[-1].exit_code, "+" if number == newest[-1] else "-" if number in newest else " "
    state = {None: "Running", 0: "Done", 137: "Killed", 143: "Terminated"}.get(code, f"Exit {code}")
    return f"[{number}]{mark}  {state:24}{job.text}{' &' * (shell.is_bash and code is None)}\n"


async def jobs(shell: Shell, arguments: Sequence[str]) -> int:
    flags = parse_flags(arguments, "lpr")[0]
    for number, job in list(shell.jobs.items()):
        if job.is_running or "r" not in flags:
            await shell.process.write(f"{job.processes[0].pid}\n" if "p" in flags else job_line(shell, number))
        if not job.is_running:
            del shell.jobs[number]
    return 0


async def fg(shell: Shell, arguments: Sequence[str]) -> int:
    if not shell.interactive or not isinstance(terminal := shell.process.fds.get(0), Terminal):
        raise CommandError("no job control")
    job = shell.jobs.pop(_job_number(shell, arguments[0] if arguments else "%"))
    await shell.process.write(f"{job.text}\n")
    with terminal.led_by(job.processes[0]):
        return await wait_for(shell, job.processes)


async def disown(shell: Shell, arguments: Sequence[str]) -> int:
    flags, specs = parse_flags(arguments, "ah")
    for spec in [f"%{number}" for number in shell.jobs] if "a" in flags else specs or ["%"]:
        del shell.jobs[_job_number(shell, spec)]
    return 0
