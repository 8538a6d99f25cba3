"""Commands that run side by side: pipelines and background jobs."""

from collections.abc import Mapping, Sequence

from ...system.process import SIGINT, SIGQUIT, Process, ignore
from ...system.streams import Stream, pipe
from .state import Job, Shell
from .syntax import Background, Command, Pipeline

_MOST_REMEMBERED = 256


async def run_pipeline(shell: Shell, command: Pipeline, last: bool) -> int:
    return await wait_for(shell, _start(shell, command.stages, {}))


async def wait_for(shell: Shell, processes: Sequence[Process]) -> int:
    shell.statuses = statuses = [await process.wait() for process in processes]
    return next(filter(None, reversed(statuses)), 0) if "pipefail" in shell.options else statuses[-1]


async def run_background(shell: Shell, command: Background, last: bool) -> int:
    """Ctrl-C spares the job: at a prompt it has a group of its own, and in a script it ignores the signal."""
    stages = command.body.stages if isinstance(command.body, Pipeline) else [command.body]
    processes = _start(shell, stages, {0: Stream()})
    for process in processes:
        if shell.interactive:
            process.group = processes[0].pid
        else:
            process.handlers |= dict.fromkeys((SIGINT, SIGQUIT), ignore)
    if len(shell.jobs) >= _MOST_REMEMBERED:
        del shell.jobs[next(number for number, job in shell.jobs.items() if not job.is_running)]
    number = max(shell.jobs, default=0) + 1
    shell.jobs[number], shell.last_background = Job(processes, command.text), processes[-1].pid
    if shell.interactive and shell.is_bash:
        await shell.say(f"[{number}] {shell.last_background}\n")
    await shell.work()
    return 0


def _start(shell: Shell, stages: Sequence[Command], source: Mapping[int, Stream]) -> list[Process]:
    processes = []
    try:
        for stage in stages[:-1]:
            reader, writer = pipe()
            processes.append(shell.fork(stage, {**source, 1: writer}))
            source = {0: reader}
        return [*processes, shell.fork(stages[-1], source)]
    finally:
        # If a fork failed, this closes the pipe that nobody will read.
        for stream in source.values():
            stream.hold().release()
