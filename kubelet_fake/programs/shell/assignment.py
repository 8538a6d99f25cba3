"""`name=value`, with bash's `name+=value`, `name[key]=value` and `name=(values)`."""

from .arithmetic import calculate
from .expansion import expand_fields, expand_key, expand_number, expand_text
from .state import Shell
from .syntax import Assignment, Word
from .variables import size_of_words


async def assign(shell: Shell, assignment: Assignment) -> None:
    name, variables = assignment.name, shell.variables
    if isinstance(assignment.value, Word):
        value = await expand_text(shell, assignment.value)
        key = await expand_key(shell, name, assignment.subscript) if assignment.subscript else None
        store(shell, name, value, key, appends=assignment.appends)
    else:
        elements = dict(variables.elements(name)) if assignment.appends else {}
        index, size = variables.end(name) if assignment.appends else 0, 0
        for subscript, word in assignment.value:
            if subscript and variables[name].associative:
                added = {await expand_text(shell, subscript): await expand_text(shell, word)}
            else:
                index = await expand_number(shell, subscript) if subscript else index
                values = [await expand_text(shell, word)] if subscript else await expand_fields(shell, [word])
                added = {str(number): value for number, value in enumerate(values, index)}
                index += len(values)
            variables.require(size := size + size_of_words(list(added.values())))
            elements |= added
        variables.assign(name, elements)
    shell.effort += 16 * len(variables.elements(name))


def store(shell: Shell, name: str, value: str, key: str | None = None, *, appends: bool = False) -> None:
    old = shell.variables.elements(name).get(key or "0", "") if appends else ""
    if shell.variables[name].integer:
        value, old = str(calculate(shell, old) + calculate(shell, value)), ""
    shell.variables.assign(name, old + value, key)
    if name == "OPTIND":
        shell.option_offset = 0
