"""A container without a cluster: a root file system with every simulated program, in the test's own process."""

from typing import NamedTuple

from minik8s.kubelet_fake.programs import MODULES, program_named
from minik8s.kubelet_fake.system.cpu import Cores, Cpu
from minik8s.kubelet_fake.system.files import ROOT, Files, FileSystem, Mount
from minik8s.kubelet_fake.system.inodes import Device, Directory, File
from minik8s.kubelet_fake.system.process import DEFAULT_PATH, Namespace, Process
from minik8s.kubelet_fake.system.streams import Stream, Text
from minik8s.runtime.clock import Clock


class Result(NamedTuple):
    stdout: str
    stderr: str = ""
    code: int = 0


class Capture(Stream):
    def __init__(self):
        super().__init__()
        self.data = bytearray()

    async def write(self, data):
        self.data += data

    @property
    def text(self):
        return self.data.decode(errors="surrogateescape")


class Running(NamedTuple):
    process: Process
    stdout: Capture
    stderr: Capture

    async def result(self):
        code = await self.process.wait()
        return Result(self.stdout.text, self.stderr.text, code)


def _bytes(content):
    return content.encode(errors="surrogateescape") if isinstance(content, str) else content


class Machine:
    """`files` maps paths to contents. Mark a test `looptime`, and its sleeps take no time."""

    def __init__(self, files=None, *, env=None, user=ROOT, cwd="/", network=None, clock=None, **namespace):
        clock = clock or Clock()
        system = FileSystem({"/": Mount(Directory())}, clock.now)
        self.files = Files(system)
        for folder in ("/bin", "/dev", "/etc", "/root", "/tmp", "/usr", cwd):
            self.files.make_directories(folder)
        self.files.stat("/tmp").mode = 0o1777
        self.files.create("/dev/null", Device(Stream))
        programs = self.files.stat("/bin")
        for name in MODULES:
            programs.put(name, File(program=name, mode=0o755, disk=programs.disk))
        for path, content in (files or {}).items():
            self.write(path, content)
        self.files.user, self.files.cwd = user, cwd
        namespace = {"hostname": "box", "cpu": Cpu(Cores()), "programs": program_named} | namespace
        self.namespace = Namespace(files=system, network=network, clock=clock, **namespace)
        self.env = {"PATH": DEFAULT_PATH, "HOME": "/root", "HOSTNAME": self.namespace.hostname} | (env or {})

    def write(self, path, content):
        self.files.make_directories(path.rpartition("/")[0])
        self.files.write(path, _bytes(content))

    def read(self, path):
        return self.files.read(path).decode(errors="surrogateescape")

    def start(self, *argv, stdin=b"", fds=None, init=False):
        """Starts a command as `kubectl exec` does or, with `init`, as process 1. `stdin` may be a Stream."""
        self.namespace.last_pid = 0 if init else max(self.namespace.last_pid, 1)
        stdout, stderr = Capture(), Capture()
        streams = {0: stdin if isinstance(stdin, Stream) else Text(_bytes(stdin)), 1: stdout, 2: stderr} | (fds or {})
        process = Process(self.namespace, lambda self: self.execute(argv), argv, self.env, self.files, streams)
        return Running(process, stdout, stderr)

    async def command(self, *argv, stdin=b""):
        """Runs one program, with no shell."""
        return await self.start(*argv, stdin=stdin).result()

    async def run(self, script, *, stdin=b"", shell="sh"):
        return await self.command(shell, "-c", script, stdin=stdin)
