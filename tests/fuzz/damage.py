"""Damages valid input a little, so that most of it still gets deep into a parser."""

import contextlib
import json

ODD_VALUES = [
    *(None, True, False, 0, 1, -1, 2**31, 2**63, 1.5, 1e300),
    *("", " ", "a", "0", "*", "..", "a/b", "50%", "1e999", "é\0\n", "x" * 300, "0001-01-01T00:00:00+23:59"),
    *([], {}, [None], [[]], [{}], ["a", "a"], {"": None}, {"a": {"b": [1]}}),
]
ODD_BYTES = [b"\0", b"\x7f", b"\x80", b"\xff", b"\xff" * 9 + b"\1", b"\xed\xa0\x80"]


def damaged(chance, text, tokens=ODD_BYTES):
    """Text or bytes with a few runs dropped, repeated, moved, or replaced with one of the tokens."""
    for _ in range(chance.choice((1, 1, 2, 4))):
        start, other = (chance.randint(0, len(text)) for _ in range(2))
        end = start + chance.choice((0, 1, 1, 2, 8, 40))
        run, token = text[start:end], chance.choice(tokens)
        text = (
            text[:start] + chance.choice((text[:0], run * 2, text[other : other + len(run)], token, token)) + text[end:]
        )
    return text


def places(value, path=()):
    """The path and the content of each part of a JSON value, and of the value itself."""
    yield path, value
    if isinstance(value, dict | list):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from places(child, (*path, step))


def copied(value):
    return json.loads(json.dumps(value))


def mutated(chance, value, keys=("unknown", "")):
    """A copy of a JSON value with a few parts dropped, repeated, replaced, or added under one of the keys."""
    value = copied(value)
    for _ in range(chance.choice((1, 1, 2, 3))):
        parts = [part for _, part in places(value)]
        if not (holders := [part for part in parts if part and isinstance(part, dict | list)]):
            break
        holder = chance.choice(holders)
        step = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        alike = [part for part in (*parts, *ODD_VALUES) if type(part) is type(holder[step])]
        new = copied(chance.choice(chance.choice((ODD_VALUES, alike))))
        match chance.choice(("drop", "add", "replace", "replace")):
            case "drop":
                del holder[step]
            case "add" if isinstance(holder, dict):
                holder[chance.choice(keys).format(step)] = chance.choice((new, copied(holder[step])))
            case "add":
                holder.append(copied(holder[step]))
            case _:
                holder[step] = new
    return value


@contextlib.contextmanager
def trying(*inputs):
    """Adds the input to any failure."""
    try:
        yield
    except BaseException as error:
        error.add_note(f"input: {inputs!r:.3000}")
        raise
