"""What a transcript cannot show: streaming, time, processes, users, disks and archives."""

import asyncio
import io
import random
import tarfile

import pytest

from minik8s.kubelet_fake.system.files import User
from minik8s.kubelet_fake.system.inodes import Directory, Disk
from minik8s.kubelet_fake.system.streams import pipe
from minik8s.runtime.clock import Clock
from tests.harness.kubelet import Kubelet, box
from tests.harness.machine import Machine, Result

pytestmark = pytest.mark.looptime


def now():
    return asyncio.get_running_loop().time()


@pytest.mark.parametrize(
    "command", ["cat", "grep a", "sed s/x/y/", "awk 1", "tr x y", "cut -c1-", "tee", "head", "tail -n+1", "xargs -n1"]
)
async def test_a_filter_passes_each_line_on_at_once(command):
    reader, writer = pipe()
    running = Machine().start(*command.split(), stdin=reader)
    await writer.write(b"a\n")
    await asyncio.sleep(1)
    assert running.stdout.text == "a\n"
    writer.close()
    assert await running.result() == Result("a\n")


@pytest.mark.parametrize(("flag", "expected"), [("-f", "b\nc\nd\n"), ("-F", "b\nc\nd\ne\n")])
async def test_tail_follows_growth_and_truncation_and_with_capital_f_rotation(flag, expected):
    machine = Machine({"/log": "a\nb\n"})
    running = machine.start("tail", "-n1", flag, "/log")
    await machine.run("sleep 2; echo c >>log; sleep 2; echo d >log; sleep 2; mv log old; echo e >log; sleep 2")
    assert running.stdout.text == expected
    running.process.signal(15)
    assert await running.process.wait() == 143


@pytest.mark.parametrize("command", ["tail -f /dev/null", "tail -f /log", "sleep infinity", "tail -F /missing"])
async def test_waiting_costs_nothing(command):
    machine = Machine({"/log": "a\n"})
    running = machine.start(*command.split())
    await asyncio.sleep(1)
    used = machine.namespace.cpu.used
    await asyncio.sleep(100)
    assert (running.process.exit_code, machine.namespace.cpu.used) == (None, used)
    machine.namespace.kill_all()


@pytest.mark.parametrize(
    ("script", "files", "seconds", "code"),
    [
        ("sleep 1m 30", {}, 9, 0),
        ("timeout 20 sleep 100", {}, 2, 143),
        ("timeout 20 sleep 100", {"/etc/debian_version": "12"}, 2, 124),
        ("timeout -k 10 20 sh -c 'trap \"\" TERM; sleep 100'", {}, 3, 137),
        ("seq 4 | xargs -P2 -I{} sleep 10", {}, 2, 0),
        ("watch -n 10 echo tick | grep -c -m3 'tick$'", {}, 3, 0),
    ],
)
async def test_waits_follow_the_clusters_clock(script, files, seconds, code):
    began = now()
    result = await Machine(files, clock=Clock(speed=10)).run(script)
    assert (round(now() - began), result.code) == (seconds, code)


async def test_processes_are_listed_and_signalled():
    machine = Machine()
    first, second = machine.start("sleep", "100", init=True), machine.start("sleep", "200")
    listing = "PID   USER     TIME  COMMAND\n    1 root      0:00 sleep 100\n    2 root      0:00 sleep 200\n"
    assert await machine.command("ps", "aux") == Result(f"{listing}    3 root      0:00 ps aux\n")
    assert (await machine.command("top", "-bn1")).stdout.splitlines()[4].endswith(" sleep 100")
    assert await machine.run("pidof sleep; pgrep -af 2[0]0; pkill -9 -f 'sleep 2'") == Result("2 1\n2 sleep 200\n")
    assert await second.process.wait() == 137
    assert await machine.run("killall sleep nothing") == Result("", "killall: nothing: no process killed\n", 1)
    assert first.process.exit_code is None
    machine.namespace.kill_all()


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("id", Result("uid=1000 gid=3000 groups=3000,2000\n")),
        ("whoami", Result("", "whoami: unknown uid 1000\n", 1)),
        ("touch /x", Result("", "touch: /x: Permission denied\n", 1)),
        ("mkdir -p /a/b", Result("", "mkdir: can't create directory '/a/': Permission denied\n", 1)),
        ("touch /volume/x", Result("", "touch: /volume/x: Read-only file system\n", 1)),
        ("rm -f /tmp/roots", Result("", "rm: can't remove '/tmp/roots': Operation not permitted\n", 1)),
        ("touch /tmp/x; chown 0 /tmp/x", Result("", "chown: /tmp/x: Operation not permitted\n", 1)),
        (
            "touch -d @0 /tmp/x; chgrp 2000 /tmp/x; ls -l /tmp/x",
            Result("-rw-r--r--    1 1000     2000             0 Jan  1  1970 /tmp/x\n"),
        ),
    ],
)
async def test_an_ordinary_user_meets_permissions(script, expected):
    machine = Machine({"/tmp/roots": ""}, user=User(1000, 3000, (2000,)))
    machine.files.system.mount("/volume", Directory(mode=0o777), read_only=True)
    assert await machine.run(script) == expected


async def test_a_disk_fills_up_and_gets_all_its_space_back():
    machine, disk = Machine(), Disk(capacity=100_000)
    machine.files.system.mount("/volume", Directory(disk=disk))
    assert "No space left on device" in (await machine.run("yes | tee /volume/a | wc")).stderr
    assert await machine.run("cd /volume; ln a b; rm a; mkdir d; mv b d; mv d /tmp; ls . /tmp/d") == Result(
        ".:\n\n/tmp/d:\nb\n"
    )
    assert disk.used == 0


async def test_a_removed_file_takes_up_space_until_it_is_closed():
    machine = Machine()
    disk = machine.files.stat("/").disk
    before, stream = disk.used, machine.files.open("/a", "w")
    machine.files.remove("/a")
    await stream.write(bytes(1000))
    assert disk.used == before + 1000
    del stream
    assert disk.used == before


async def test_commands_see_a_real_containers_proc():
    async with Kubelet() as kubelet:
        await kubelet.run(box("sleep 999"))
        script = "nproc; free -g | awk '/Mem/ {print $2}'; stat -c %F /proc; find / -name hosts"
        assert await kubelet.execute("sh", "-c", script) == Result("4\n16\ndirectory\n/etc/hosts\n")


def archive_of(members, style=tarfile.PAX_FORMAT):
    """Text is the target of a link."""
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w", format=style) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


@pytest.mark.parametrize("style", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT])
async def test_tar_carries_binary_content_and_long_names_as_kubectl_cp_needs(style):
    machine = Machine()
    files = {f"top/{'é' * 100}/{'n' * 200}": random.Random(1).randbytes(200_001), "top/empty": b""}
    assert await machine.command("tar", "-xmf", "-", "-C", "/tmp", stdin=archive_of(files, style)) == Result("")
    running = machine.start("tar", "cf", "-", "/tmp/top")
    assert (await running.result())[1:] == ("tar: removing leading '/' from member names\n", 0)
    with tarfile.open(fileobj=io.BytesIO(running.stdout.data)) as archive:
        copied = {member.name: archive.extractfile(member).read() for member in archive if member.isfile()}
    assert copied == {f"tmp/{name}": content for name, content in files.items()}


async def test_no_path_leads_to_the_host(tmp_path):
    (tmp_path / "secret").write_text("of the host")
    machine = Machine()
    machine.files.make_directories(str(tmp_path))
    members = {f"../../..{tmp_path}/a": b"a", f"{tmp_path}/b": b"b", "link": str(tmp_path), "link/c": b"c"}
    assert (await machine.command("tar", "x", "-C", "/root", stdin=archive_of(members))).code == 0
    assert machine.read(f"{tmp_path}/c") == "c"
    for folder in (tmp_path, f"/../../..{tmp_path}", "/root/link", f"/proc/self/root{tmp_path}"):
        result = await machine.run(
            f'cd; f={folder}; cat $f/secret; grep -r host $f; tar c $f/secret; echo | sed "r $f/secret\nw $f/d";'
            'awk -v f=$f \'BEGIN {getline x < (f "/secret"); print x > (f "/e"); system("cat " f "/*")}\';'
            "cp /bin/ls $f; dd if=$f/secret of=$f/g; chmod 0 $f/secret; rm -rf $f/*"
        )
        assert "of the host" not in result.stdout
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("secret", "of the host")]
