"""Makes CEL expressions at random, from the signatures of the functions and from telling values."""

import random
import re

from minik8s.api.cel import kubernetes, standard, strings, times

_WORDS = ["", "a", "l", "é", " a ", "1", "-1.5", "true", "1Gi", "100m", "1h30m", "10.0.0.1", "::1", "10.0.0.0/8", "k"]
_WORDS += ["1.2.3-a", "https://a.io:1/p?q=1", "2020-01-01T00:00:00+02:00", "%s", "%d.", "^h.*", "l*", "UTC"]
VALUES = {
    "bool": ["true", "false", "self.flag", "has(self.absent)"],
    "int": ["0", "1", "(-1)", "2", "5", "self.count", "4611686018427387904"],
    "uint": ["0u", "2u", "18446744073709551615u"],
    "double": ["0.0", "(-2.5)", "self.ratio", "self.whole", "1e19", "0.1"],
    "string": ["self.word", "self.word", "self.absent", *(f"'{word}'" for word in _WORDS)],
    "bytes": ["self.blob", "b''", r"b'\xff'"],
    "timestamp": ["self.at", "self.day"],
    "duration": ["self.max__dash__age", "duration('-1.5s')"],
    "Quantity": ["quantity('1Gi')", "quantity('-3k')", "quantity('2')"],
    "URL": ["url('https://u@a.io:1/p%20q?q=1#f')", "url('/p')"],
    "IP": ["ip('10.0.0.1')", "ip('ff02::1')", "ip('0.0.0.0')"],
    "CIDR": ["cidr('10.0.0.1/8')", "cidr('::/0')"],
    "Semver": ["semver('1.2.3')", "semver('1.2.3-a.1')"],
    "list(int)": ["self.numbers", "self.empty"],
    "list(string)": ["self.tags", "['a', 'b']"],
    "list(dyn)": ["self.tags", "self.numbers", "[self.ratio]"],
    "map(string, int)": ["{'k': 1}", "self.env.transformMap(k, v, size(k))"],
    "optional_type(int)": ["self.?count", "self.empty[?0]"],
    "optional_type(string)": ["self.?word", "self.?absent"],
}
_MACROS = [
    "bool && bool -> bool",
    "bool || bool -> bool",
    "list(int).all(x, x > int) -> bool",
    "list(string).exists(x, x == string) -> bool",
    "list(int).map(x, x * int) -> list(int)",
    "list(int).filter(x, bool) -> list(int)",
    "optional_type(int).optMap(x, x + int) -> optional_type(int)",
]
_FAMILIES = {
    "Number": ["int", "uint", "double"],
    "Other": ["int", "uint", "double"],
    "Ordered": ["bool", "string", "bytes", "timestamp", "duration"],
    "A": ["int", "string"],
    "B": ["int"],
}
_SIGNATURES = [*_MACROS, *standard.FUNCTIONS, *strings.FUNCTIONS, *times.FUNCTIONS, *kubernetes.FUNCTIONS]
_TYPE = re.compile(rf"\b(?:{'|'.join(map(re.escape, VALUES))})(?![\w(])")


def expressions(seed):
    """Endless. One argument in twenty has any type, so some do not compile."""
    chance = random.Random(seed)

    def call(wanted, depth):
        while True:
            signature = chance.choice(_SIGNATURES)
            for family, members in _FAMILIES.items():
                signature = re.sub(rf"\b{family}\b", chance.choice(members), signature)
            form, result = signature.split(" -> ")
            if result in wanted:
                return f"({_TYPE.sub(lambda type_: argument(type_[0], depth - 1), form)})"

    def argument(type_, depth):
        type_ = chance.choice(list(VALUES)) if chance.random() < 0.05 else type_
        is_nested = depth and type_ not in ("list(dyn)", "map(string, int)") and chance.random() < 0.4
        return call([type_], depth) if is_nested else chance.choice(VALUES[type_])

    while True:
        yield call(["bool", "int", "uint", "double", "string"], 3)
