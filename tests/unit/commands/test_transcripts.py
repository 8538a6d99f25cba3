"""Each transcript is what busybox printed; `extensions` is what the GNU tools printed."""

from pathlib import Path

import pytest

from tests.harness.machine import Machine

FILES = {
    "fruit": "apple 3\npear 10\nApple 7\nplum 2\napple 3\nbanana 25\n",
    "nums": "10\n9\n-1\n2.5\n9\n",
    "users": "root:x:0:0\nweb:x:101:101\nann:x:1000:50\n",
    "d/a.txt": "a line\n",
    "d/.hidden": "",
    "d/sub/b.log": "b line\n",
}
CASES = {
    f"{path.stem}-{number}": f"{case}\n".split("\n", 1)
    for path in sorted((Path(__file__).parent / "transcripts").iterdir())
    for number, case in enumerate(f"\n{path.read_text()[:-1]}".split("\n$ ")[1:])
}


def transcript(stdout, stderr, code):
    unfinished = "[no newline]\n" if stdout and not stdout.endswith("\n") else ""
    errors = "".join(f"[error] {line}\n" for line in stderr.splitlines())
    return stdout + unfinished + errors + (f"[exit {code}]\n" if code else "")


async def workplace(**options):
    machine = Machine({f"/work/{path}": content for path, content in FILES.items()}, cwd="/work", **options)
    await machine.command("ln", "-s", "a.txt", "d/link")
    return machine


@pytest.mark.parametrize(("script", "expected"), CASES.values(), ids=CASES)
async def test_commands_print_what_the_real_ones_do(script, expected):
    machine = await workplace()
    assert transcript(*await machine.run(script)) == expected
