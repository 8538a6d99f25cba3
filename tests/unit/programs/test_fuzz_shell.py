"""The shell runs generated scripts, damaged ones and stray keys, and neither crashes nor hangs."""

import shlex

import pytest

from minik8s.kubelet_fake.programs.shell.builtins import BUILTINS
from minik8s.kubelet_fake.system.streams import Stream
from minik8s.kubelet_fake.system.terminal import Terminal
from tests.unit.commands.test_transcripts import CASES
from tests.unit.shell.test_language import BASH, POSIX

pytestmark = [pytest.mark.fuzz, pytest.mark.looptime]
SHELLS = ("dash", "ash", "bash")
WRITTEN = [*POSIX, *(case[2:].partition("\n")[0] for case in BASH), *(script for script, _ in CASES.values())]


def forms(text):
    return text.strip().split(" ¦ " if "¦" in text else None)


FORMS = {
    "name": forms("a b n IFS PATH OPTIND PWD PIPESTATUS FUNCNAME RANDOM"),
    "parameter": forms("a @ 1 * # ? ! $ - 0 «name» «name» «name»[«number»] «name»[@] «name»[*]"),
    "builtin": list(BUILTINS),
    "flag": [f"-{letter}" for letter in "aAdefFgilnoprstuvx19-"],
    "file": forms("fruit new d d/link /dev/null /dev/zero /dev/full /dev/stdin /dev/fd/3 /proc/self/fd/1 no/where"),
    "signal": forms("EXIT TERM 0 INT ERR USR1 KILL PIPE"),
    "pattern": forms("* ? x */* [a-z]* [!x] [[:digit:]] [z-a] [ \\\\ $a «word»"),
    "operator": forms("+ - * / % ** << >> < == && || & ^ , = += /= ?1:"),
    "number": forms("1 n 0 -1 08 0x1f 2#1 9223372036854775807 a[n] n++ --n !«number» («number»«operator»«number»)"),
    "test": forms("-f «file» ¦ -z «word» ¦ «word» ¦ «word» -lt «word» ¦ «word» = «pattern» ¦ ! «test» ¦ «word» =~ a+"),
    "word": [
        *forms("x $«parameter» '' «name» «name»=«word» «flag» «flag» «file» «signal» %1 0 2 -1 é ~ ~root %s %*d \\\\c"),
        *forms('"$«name»" "${«parameter»}" ${#«parameter»} ${!«parameter»} $((«number»)) «word»«word» «pattern»'),
        *forms("${«parameter»:-«word»} ${«parameter»=«word»} ${«parameter»?} ${«parameter»+«word»} {x,«word»} {1..3}"),
        *forms("${«parameter»##«pattern»} ${«parameter»%«pattern»} ${«parameter»//«pattern»/«word»} ${«parameter»^^}"),
        *forms("${«parameter»:«number»:«number»} ¦ $( «command» ) ¦ \"$( «command» )\" ¦ $'\\0\\xff\\u20ac' ¦ `:`"),
    ],
    "redirect": [
        *forms(">«file» <«file» 2>&1 >>«file» <>«file» 3<«file» >&3 <&- >&- 2>&- &>«file» <<<«word»"),
        *forms("< <( «command» ) ¦ > >( «command» ) ¦ 3<>/dev/tcp/web/80"),
    ],
    "command": [
        *forms("«builtin» «word» «word» ¦ echo «word» «word» ¦ «name»=«word» ¦ «builtin» ¦ «builtin» «word»"),
        *forms("«builtin» «flag» «word» «word» ¦ «builtin» «word» «redirect» ¦ «name»=«word» «builtin» «word»"),
        *forms("«name»=(«word» [«number»]=«word») ¦ «name»[«number»]+=«word» ¦ declare «flag» «name» ¦ ((«number»))"),
        *forms(
            "«command»; «command» ¦ «command» && «command» ¦ «command» || «command» ¦ { «command»; } | { «command»; }"
        ),
        *forms(
            "{ «command»; } «redirect» ¦ ( «command» ) ¦ { «command»; } & : ¦ { ! «command»; } ¦ { time «command»; }"
        ),
        *forms("if «command»; then «command»; else «command»; fi ¦ for «name» in «word» «word»; do «command»; done"),
        *forms("while «command»; do «command»; done ¦ for ((;«number»;«number»)); do «command»; done ¦ [ «test» ]"),
        *forms(
            "case «word» in «pattern») «command»;& *) «command»;; esac ¦ [[ «test» ]] ¦ f() { «command»; } ¦ f «word»"
        ),
        *forms(
            'trap f «signal» ¦ kill -«signal» $$ ¦ kill -«signal» $! ¦ eval "$a" ¦ alias f=«word» ¦ exec «redirect»'
        ),
        *forms("cat «redirect» ¦ sleep 1 ¦ sh -c «word» ¦ { cat <<E\n$a $( «command» )\nE\n}"),
    ],
}


async def test_generated_scripts(fuzzer, new_container):
    """Each command has a subshell, which the earlier ones have prepared, so that one error does not end them all."""
    rounds, finished = fuzzer.rounds(300), 0
    for _ in rounds:
        script = "a='x y' n=2; set -- p 'q r'; f() { :; }\n"
        for _ in range(4):
            script += f"( eval {shlex.quote(fuzzer.fill(FORMS, 'command'))}; {fuzzer.fill(FORMS, 'command')} )\n"
        shell = fuzzer.choice((*SHELLS, "bash", "bash"))
        running = new_container().start(shell, "-c", f"{script}echo; echo finished", stdin="one two\n3\n")
        finished += (await fuzzer.survives(running, (shell, script))).stdout.endswith("\nfinished\n")
    assert finished > len(rounds) / 4, "most of the scripts fail to run, so the test shows little"


async def test_damaged_scripts(fuzzer, new_container):
    for _ in fuzzer.rounds(500):
        shell, script = fuzzer.choice(SHELLS), fuzzer.damaged(*fuzzer.sample(WRITTEN, 2))
        arguments, stdin = fuzzer.choice([(["-c", script], ""), ([], script), (["-i"], script)])
        await fuzzer.survives(new_container().start(shell, *arguments, stdin=stdin), (shell, arguments, stdin))


async def test_any_keys_at_a_prompt(fuzzer, new_container):
    keys = [bytes([code]) for code in (*range(32), 127, 0xC3, 0xFF)] + [b"\x1b[A", b"\x1b[D", b"\x1b[3~", b"\x1b["]
    words = [f"{word} ".encode() for word in ("cat", "sleep 9 &", "fg", "read a", "stty raw", "'", "if", "d/", "世")]
    for _ in fuzzer.rounds(50):
        terminal, typed = Terminal(Stream()), fuzzer.choices([*keys, *words * 3, *[b"\r", b"\t"] * 5], k=40)
        running = new_container().start(fuzzer.choice(SHELLS), fds=dict.fromkeys(range(3), terminal))
        terminal.leader = running.process
        for key in typed:
            await terminal.type(key)
            await running.process.sleep(0)
        await fuzzer.survives(running, typed)
