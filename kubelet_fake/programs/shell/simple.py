"""Runs a simple command: an alias, a function, a builtin or a program, in that order."""

from collections.abc import Sequence
from functools import partial

from ...system.process import SIGKILL, SIGTERM
from ..options import CommandError
from .assignment import assign
from .builtins import SPECIAL, builtin_named
from .builtins.commands import become, prepare
from .errors import Return, ShellError
from .escapes import quote
from .expansion import expand_fields, expand_text
from .redirects import redirected
from .state import EXIT, Shell
from .syntax import Assignment, Dialect, Function, Simple, Word
from .variables import Scope, Variable, size_of_words

_DEATHS = {128 + SIGKILL: "Killed\n", 128 + SIGTERM: "Terminated\n"}


async def run_simple(shell: Shell, command: Simple, last: bool) -> int:
    shell.line, shell.substituted = command.line, 0
    await shell.work()
    if shell.aliases and command.words and command.words[0].text in shell.aliases and _uses_aliases(shell):
        return await redirected(shell, command.redirects, partial(_run_alias, shell, command))
    argv = await _arguments(shell, command.words)
    shadowed: Scope = {}
    try:
        for assignment in command.assignments:
            if argv:
                shell.variables.shadow(assignment.name, shadowed)
            await assign(shell, assignment)
            if argv:
                shell.variables.put(assignment.name, shell.variables[assignment.name]._replace(exported=True))
        if "xtrace" in shell.options:
            await _trace(shell, command.assignments, argv)
        body = partial(_dispatch, shell, argv, last)
        if command.redirects:
            body = partial(redirected, shell, command.redirects, body, lasting=argv == ["exec"])
        status = await body()
    finally:
        shell.variables.restore(shadowed)
    for word in command.words:
        if isinstance(word, Assignment) and not isinstance(word.value, Word):
            await _fill_declared_array(shell, word)
    return status


async def _arguments(shell: Shell, words: Sequence[Word | Assignment]) -> list[str]:
    if len(ordinary := [word for word in words if isinstance(word, Word)]) == len(words):
        return await expand_fields(shell, ordinary)
    argv: list[str] = []
    for word in words:
        if isinstance(word, Word):
            argv += await expand_fields(shell, [word])
        elif isinstance(word.value, Word):
            argv.append(f"{word.name}{'+' * word.appends}={await expand_text(shell, word.value)}")
        else:
            argv.append(word.name)
        shell.variables.require(sum(map(len, argv)))
    return argv


async def _fill_declared_array(shell: Shell, assignment: Assignment) -> None:
    variables, name = shell.variables, assignment.name
    read_only = variables[name].read_only
    variables.put(name, variables[name]._replace(read_only=False))
    await assign(shell, assignment)
    variables.put(name, variables[name]._replace(read_only=read_only))


async def _trace(shell: Shell, assignments: Sequence[Assignment], argv: Sequence[str]) -> None:
    settings = [f"{each.name}={quote(shell.variables.get(each.name) or '')}" for each in assignments]
    await shell.say(f"{shell.variables.get('PS4') or '+ '}{' '.join([*settings, *map(quote, argv)])}\n")


def _uses_aliases(shell: Shell) -> bool:
    return not shell.is_bash or "expand_aliases" in shell.options


async def _run_alias(shell: Shell, command: Simple) -> int:
    """While it runs it is no alias, so that `ls` may stand for `ls -l`."""
    name, *rest = (word.text for word in command.words)
    meaning = shell.aliases.pop(name)
    try:
        return await shell.evaluate(" ".join([*(a.text for a in command.assignments), meaning, *rest]), command.line)
    finally:
        shell.aliases.setdefault(name, meaning)


async def _dispatch(shell: Shell, argv: Sequence[str], last: bool) -> int:
    if not argv:
        return shell.substituted
    if function := shell.functions.get(argv[0]):
        return await _call(shell, function, argv[1:])
    return await invoke(shell, argv, last=last, is_strict=argv[0] in SPECIAL and not shell.is_bash)


async def _call(shell: Shell, function: Function, arguments: Sequence[str]) -> int:
    variables, outer_arguments, outer_loops = shell.variables, shell.arguments, shell.loops
    with variables.holding(size_of_words(outer_arguments) + size_of_words(arguments)):
        shell.arguments, shell.loops = arguments, 0
        variables.scopes.append({})
        try:
            if shell.is_bash:
                variables.shadow("FUNCNAME", variables.scopes[-1])
                variables.put("FUNCNAME", Variable(function.name))
            return await shell.run(function.body)
        except Return as returned:
            return returned.status
        finally:
            variables.restore(variables.scopes.pop())
            shell.arguments, shell.loops = outer_arguments, outer_loops


async def invoke(shell: Shell, argv: Sequence[str], *, last: bool = False, is_strict: bool = False) -> int:
    """If it `is_strict`, a wrong use of the builtin ends the script."""
    about = "" if shell.dialect is Dialect.BUSYBOX and argv[0] in ("[", "test") else f"{argv[0]}: "
    try:
        if builtin := builtin_named(shell, argv[0]):
            return await builtin(shell, argv[1:])
        about = ""
        return await _run_program(shell, argv, last)
    except CommandError as error:
        if is_strict:
            raise ShellError(f"{about}{error}", 2) from None
        await shell.complain(f"{about}{error}")
        return error.exit_code or 1
    except BrokenPipeError:
        raise
    except OSError as error:
        await shell.complain(f"{about}{error.filename or 'write error'}: {error.strerror}")
        return 1


async def _run_program(shell: Shell, argv: Sequence[str], last: bool) -> int:
    if last and not any(shell.traps.values()):
        raise become(shell, argv)
    program, environment = prepare(shell, argv)
    child = shell.start(program, argv)
    child.env = environment
    if shell.is_bash and EXIT in shell.traps and SIGTERM not in shell.traps and not shell.interactive:
        # Such a bash does not wait for its child before it cleans up and dies.
        await shell.unless_signalled(child.wait())
        if not set(shell.pending) <= set(shell.traps):
            return 0
    status = await child.wait()
    if child.was_killed and status in _DEATHS:
        await shell.say(_DEATHS[status])
    return status
