"""The language, against the host's own `sh` and against what bash is known to print."""

import random
import subprocess
from pathlib import Path

import pytest

from minik8s.kubelet_fake.network.interface import Connection
from minik8s.kubelet_fake.programs.shell.parser import parse
from minik8s.kubelet_fake.programs.shell.syntax import Dialect
from minik8s.kubelet_fake.system.streams import socket_pair
from tests.harness.machine import Machine, Result

pytestmark = pytest.mark.looptime
POSIX, BASH = ((Path(__file__).parent / name).read_text().split("\n\n") for name in ("posix.txt", "bash.txt"))


async def ours(script, shell):
    result = await Machine(cwd="/work").command(*shell.split(), "-c", script)
    return result.stdout, result.code


def real(script, folder):
    environment = {"PATH": "/usr/bin:/bin", "HOME": "/root", "LC_ALL": "C"}
    result = subprocess.run(["sh", "-c", script], cwd=folder, env=environment, input="", capture_output=True, text=True)
    return result.stdout, result.returncode


@pytest.mark.parametrize("script", POSIX, ids=range(len(POSIX)))
async def test_written_scripts_do_what_they_do_in_sh(script, tmp_path):
    expected = real(script, tmp_path)
    assert [await ours(script, shell) for shell in ("dash", "ash", "bash")] == [expected] * 3


class Generator:
    """Writes scripts that end, use builtins alone, and name no file but `f`."""

    def __init__(self, seed):
        self.choice = random.Random(seed).choice

    def fill(self, kind, depth=0):
        forms = self.FORMS[kind]
        first, *rest = self.choice(forms if depth < 4 else forms[:3]).split("«")
        holes = (piece.split("»") for piece in rest)
        return first + "".join(self.fill(inner, depth + 1) + after for inner, after in holes)

    FORMS = {
        "name": ["a", "b", "c"],
        "pattern": ["*", "?", "x", "*x", "y*", "[x-z]", "[!x]*", "'*'", "*:", '"$a"', "?*' '"],
        "number": ["1", "7", "n", "-3", "0", "$#", "${#«name»}", "(«number» «operator» «number»)", "!«number»"],
        "operator": ["+", "-", "*", "<", "==", "&&", "||", "&", "^", ">="],
        "word": [
            *("x", '$«name»""', "'y z'", "''", "x:y", "\\ ", '"$@"', '"$*"', "$1", "$?", '"$«name»"', "${«name»}"),
            *("${«name»:-«word»}", "${«name»+«word»}", '"${«name»#«pattern»}"', "${«name»%%«pattern»}"),
            *("${«name»##«pattern»}", "${«name»%«pattern»}", "$((«number»))", "«word»«word»", "«word»«word»"),
        ],
        "value": ["' x  y '", "x::y:", "''", "xyx", '"$( «command» )"', '"$b $c"', "$((«number»))"],
        "command": [
            *("printf '<%s>' «word» «word»", "«name»=«value»", "false", "printf '<%s>' «word»", "unset «name»"),
            *("«command»; «command»", "«command» && «command»", "«command» || «command»", "! { «command»; }"),
            *(
                "( «command» )",
                '{ «command»; } | { read a b; while read z; do :; done; printf \'[%s]\' "$a" "$b"; }',
                "n=$((«number»))",
            ),
            *("if «command»; then «command»; else «command»; fi", "for «name» in «word» «word»; do «command»; done"),
            *('case "$«name»" in «pattern») «command»;; «pattern») «command»;; esac', "set -- «word» «word»"),
            *('[ "$«name»" = "$«name»" ]', "IFS=': '", "( set -e; «command»; printf on )", "( exit 3 )"),
            "printf %s «word» >f; read -r c <f",
        ],
    }


@pytest.mark.sampled(100)
@pytest.mark.parametrize("seed", range(1000))
async def test_generated_scripts_do_what_they_do_in_sh(seed, tmp_path):
    generator = Generator(seed)
    script = "set -f; n=2; set -- p 'q r'\n" + "\n".join(generator.fill("command") for _ in range(12))
    assert await ours(script, "dash") == real(script, tmp_path), script


@pytest.mark.parametrize("case", BASH, ids=range(len(BASH)))
async def test_bash_forms(case):
    script, _, expected = case.removeprefix("$ ").partition("\n")
    result = await Machine(cwd="/work").run(script, shell="bash")
    assert (result.stdout.rstrip("\n"), result.stderr) == (expected.rstrip("\n"), "")


@pytest.mark.parametrize(
    ("shell", "script", "stderr", "code"),
    [
        ("sh", "sleeep 1", "sh: sleeep: not found", 127),
        ("dash", "\nsleeep 1", "dash: 2: sleeep: not found", 127),
        ("bash", "sleeep 1", "bash: line 1: sleeep: command not found", 127),
        ("bash", "./none", "bash: line 1: ./none: No such file or directory", 127),
        ("sh", ": >f; ./f", "sh: ./f: Permission denied", 126),
        ("sh", "exec none; echo on", "sh: exec: none: not found", 127),
        ("sh", "echo >/no/f", "sh: can't create /no/f: nonexistent directory", 1),
        ("sh", "if true; then :", 'sh: syntax error: unexpected end of file (expecting "fi")', 2),
        ("sh", "echo 'a", "sh: syntax error: unterminated quoted string", 2),
        ("dash", "a=(1)", 'dash: 1: Syntax error: "(" unexpected', 2),
        ("dash", "[[ a ]]", "dash: 1: [[: not found", 127),
        ("dash", "echo ${a/b/c}", "dash: 1: bad substitution", 2),
        ("bash", "coproc cat", "bash: line 1: syntax error: minik8s does not simulate `coproc`", 2),
        ("sh", ": ${NAME:?is required}", "sh: NAME: is required", 2),
        ("sh", "set -x; x='a b' true \"$HOME\"", "+ x='a b' true /root", 0),
    ],
)
async def test_messages(shell, script, stderr, code):
    assert await Machine().run(script, shell=shell) == Result("", f"{stderr}\n", code)


async def test_sh_is_dash_on_debian_and_busybox_elsewhere():
    script = r"echo {1..3} 'a\tb'"
    assert (await Machine().run(script)).stdout == "{1..3} a\\tb\n"
    assert (await Machine({"/etc/debian_version": "12"}).run(script)).stdout == "{1..3} a\tb\n"


async def test_builtins_that_are_also_programs():
    machine = Machine()
    assert await machine.command("echo", "-n", "a") == Result("a")
    assert [(await machine.command(*argv.split())).code for argv in ("[ -d /tmp ]", "test -f /tmp", "[ a")] == [0, 1, 2]


async def test_bash_connects_through_the_simulated_network():
    near, far = socket_pair()

    class Network:
        async def connect(self, address, port, protocol):
            await far.write(f"{protocol} {address}:{port}\n".encode())
            return Connection(near, address)

    machine = Machine({"/etc/hosts": "10.0.0.7 db\n"}, network=Network())
    result = await machine.run("exec 3<>/dev/tcp/db/5432; echo ping >&3; read -u 3 x; echo $x", shell="bash")
    assert (result, await far.read(), await far.read()) == (Result("TCP 10.0.0.7:5432\n"), b"ping\n", b"")


def test_a_script_is_parsed_once():
    assert parse("while :; do sleep 1; done", Dialect.BUSYBOX) is parse("while :; do sleep 1; done", Dialect.BUSYBOX)
