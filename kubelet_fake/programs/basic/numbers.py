"""seq, yes and expr."""

import operator
import re
from collections import deque
from decimal import Decimal

from ..command import STEP, Command, command, decoded, encoded
from ..options import CommandError
from ..text.regex import Regex

_LEVELS = (("|",), ("&",), ("<", "<=", "=", "==", "!=", ">=", ">"), ("+", "-"), ("*", "/", "%"), (":",))
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}


def _negatives_as_operands(arguments: list[str]) -> list[str]:
    return [f" {word}" if re.match(r"-[0-9.]", word) else word for word in arguments]


@command("w|equal-width s|separator=", least=1, most=3, rewrite=_negatives_as_operands)
async def seq(run: Command) -> None:
    for word in run.operands:
        if not re.fullmatch(r" ?[-+]?([0-9]{1,18}(\.[0-9]{0,9})?|\.[0-9]{1,9})", word):
            raise CommandError(f"invalid number '{word.strip()}'")
    *leading, last = map(Decimal, run.operands)
    number, step = [*leading, Decimal(1), Decimal(1)][:2]
    places = max(len(f"{one:f}".partition(".")[2]) for one in (number, step))
    width = max(len(f"{one:.{places}f}") for one in (number, last)) if "w" in run else 1
    separator, started = run.get("s", "\n"), False
    while number <= last if step >= 0 else number >= last:
        await run.write(f"{separator * started}{number:0{width}.{places}f}")
        await run.process.work(STEP)
        number, started = number + step, True
    await run.write("\n" * started)


def _only_operands(arguments: list[str]) -> list[str]:
    return ["--", *arguments]


@command(rewrite=_only_operands)
async def yes(run: Command) -> None:
    line = " ".join(run.operands or ["y"]) + "\n"
    while True:
        await run.write(line * (1 + 512 // len(line)))


def _is_integer(text: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[0-9]{1,19}", text))


def _is_true(text: str) -> bool:
    return bool(int(text) if _is_integer(text) else text)


def _integer(text: str) -> int:
    if not _is_integer(text):
        raise CommandError("non-numeric argument")
    return int(text)


def _arithmetic(left: int, symbol: str, right: int) -> int:
    if symbol not in "/%":
        return {"+": left + right, "-": left - right, "*": left * right}[symbol]
    if not right:
        raise CommandError("division by zero")
    quotient = abs(left) // abs(right) * (-1 if left * right < 0 else 1)
    return quotient if symbol == "/" else left - quotient * right


async def _applied(run: Command, left: str, symbol: str, right: str) -> str:
    if symbol == "|":
        return left if _is_true(left) else right
    if symbol == "&":
        return left if _is_true(left) and _is_true(right) else "0"
    if symbol == ":":
        regex = Regex(b"^" + encoded(right).removeprefix(b"^"))
        match = await regex.search(run.process, encoded(left))
        return decoded((match and match.group(1)) or b"") if regex.groups else str(match.span()[1] if match else 0)
    if compare := COMPARISONS.get("==" if symbol == "=" else symbol):
        numeric = _is_integer(left) and _is_integer(right)
        return str(int(compare(int(left), int(right)) if numeric else compare(left, right)))
    return str((_arithmetic(_integer(left), symbol, _integer(right)) + 2**63) % 2**64 - 2**63)


async def _operand(run: Command, words: deque[str]) -> str:
    if not words:
        raise CommandError("syntax error")
    word = words.popleft()
    if word == "(":
        value = await _evaluated(run, words)
        if not words or words.popleft() != ")":
            raise CommandError("syntax error")
        return value
    given = [await _operand(run, words) for _ in range({"length": 1, "index": 2, "match": 2, "substr": 3}.get(word, 0))]
    match word, given:
        case "length", [text]:
            return str(len(text))
        case "index", [text, wanted]:
            return str(min((text.find(one) + 1 for one in set(wanted) & set(text)), default=0))
        case "match", [text, pattern]:
            return await _applied(run, text, ":", pattern)
        case "substr", [text, start, length]:
            return text[int(start) - 1 :][: max(_integer(length), 0)] if _integer(start) > 0 else ""
    return word


async def _evaluated(run: Command, words: deque[str], level: int = 0) -> str:
    if level == len(_LEVELS):
        return await _operand(run, words)
    value = await _evaluated(run, words, level + 1)
    while words and words[0] in _LEVELS[level]:
        value = await _applied(run, value, words.popleft(), await _evaluated(run, words, level + 1))
    return value


@command(least=1, most=100, failure_code=2, rewrite=_only_operands)
async def expr(run: Command) -> int:
    value = await _evaluated(run, words := deque(run.operands))
    if words:
        raise CommandError("syntax error")
    await run.write(f"{value}\n")
    return int(not _is_true(value))
