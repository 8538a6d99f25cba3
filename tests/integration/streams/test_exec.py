import fcntl
import os
import pty
import random
import select
import signal
import struct
import termios

import pytest
from kubernetes import client, config
from kubernetes.stream import stream

from minik8s.api.resources import PODS
from tests.harness.waiting import PATIENCE, eventually


class Screen:
    """kubectl on a terminal."""

    def __init__(self, spawn, *args, env=None):
        self.fd, other = pty.openpty()
        self.resize(100, 30)
        self.process, self.text = spawn(*args, env=env, stdin=other, stdout=other, stderr=other), ""
        os.close(other)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self.fd)

    def resize(self, columns, rows):
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def type(self, keys):
        os.write(self.fd, keys.encode())

    def expect(self, text):
        while text not in self.text:
            assert select.select([self.fd], [], [], PATIENCE)[0], f"no {text!r} in {self.text!r}"
            self.text += os.read(self.fd, 65536).decode()
        before, _, self.text = self.text.partition(text)
        return before


def test_streams_and_the_exit_code(attempt, run_pod, protocol):
    run_pod("a")
    done = attempt("exec", "-i", "a", "--", "sh", "-c", "cat; echo bad >&2; exit 7", stdin="x" * 10**6, env=protocol)
    assert (done.returncode, done.stderr) == (7, "bad\ncommand terminated with exit code 7\n")
    assert done.stdout == "x" * 10**6


def test_a_process_may_leave_its_input_unread(attempt, run_pod, protocol):
    run_pod("a")
    done = attempt("exec", "-i", "a", "--", "head", "-n1", stdin="line\n" * 10**6, env=protocol)
    assert (done.returncode, done.stdout) == (0, "line\n")


def test_what_cannot_be_executed_gets_the_runtimes_error(attempt, run_pod):
    run_pod("a")
    done = attempt("exec", "a", "--", "bash")
    assert done.returncode == 1
    assert 'unable to start container process: exec: "bash": executable file not found in $PATH' in done.stderr
    run_pod("b", image="ngnix", until=lambda pod: "ImagePull" in str(pod["status"]))
    assert 'unable to upgrade connection: container not found ("main")' in attempt("exec", "b", "--", "ls").stderr


def test_a_shell_on_a_terminal(spawn, run_pod, protocol):
    run_pod("a")
    with Screen(spawn, "exec", "-it", "a", "--", "sh", env=protocol) as screen:
        screen.expect("# ")
        screen.type("echo $((6 * 8\x7f7))\r")
        screen.expect("\r\n42\r\n")
        screen.resize(120, 40)
        screen.process.send_signal(signal.SIGWINCH)

        def size():
            screen.type("stty size; echo $((1 + 1))done\r")
            return screen.expect("2done")

        eventually(lambda: "40 120" in size())
        screen.type("exit 3\r")
        assert screen.process.wait(PATIENCE) == 3


@pytest.mark.parametrize("script", ["cat", "yes"])
def test_a_client_that_goes_away_frees_its_process(kubectl, spawn, run_pod, script):
    run_pod("a")
    client = spawn("exec", "-i", "a", "--", script)  # nobody reads its output
    eventually(lambda: script in kubectl("exec", "a", "--", "ps"))
    client.kill()
    eventually(lambda: script not in kubectl("exec", "a", "--", "ps"))


def test_attach_reaches_the_main_process(spawn, run_pod, protocol):
    run_pod("a", 'while read word; do echo "got $word"; done; echo bye >&2', stdin=True, stdinOnce=True)
    attached = spawn("attach", "-iq", "a", env=protocol)
    assert attached.communicate(b"this\n", PATIENCE) == (b"got this\n", b"bye\n")


def test_attach_ends_with_its_input_and_leaves_the_container_running(kubectl, run_pod):
    run_pod("a", "cat", stdin=True)
    kubectl("attach", "-iq", "a", stdin="this\n")
    eventually(lambda: kubectl("logs", "a") == "this")
    assert "cat" in kubectl("exec", "a", "--", "ps")


def test_run_loses_nothing_that_came_before_it_attached(kubectl):
    command = "sh", "-c", "echo early; printf '? '; read word; echo $word"
    assert kubectl("run", "a", "-iq", "--restart=Never", "--image=busybox", "--", *command, stdin="x\n") == "early\n? x"


def test_run_with_a_terminal_and_remove(api, spawn):
    with Screen(spawn, "run", "a", "-it", "--rm", "--image=busybox", "--restart=Never", "--", "sh") as screen:
        screen.expect("try pressing enter")
        screen.type("echo $((6 * 7)); exit 5\r")
        screen.expect("42\r\n")
        screen.expect('pod "a" deleted')
        assert screen.process.wait(PATIENCE) == 5
    api.wait_gone(PODS, "a")


def test_cp_both_ways(kubectl, run_pod, tmp_path):
    run_pod("a")
    content = random.Random(0).randbytes(500_000)
    (tmp_path / "sent/deep").mkdir(parents=True)
    (tmp_path / "sent/deep/file").write_bytes(content)
    kubectl("cp", tmp_path / "sent", "a:/tmp/copy")
    kubectl("cp", "a:/tmp/copy", tmp_path / "back")
    assert (tmp_path / "back/deep/file").read_bytes() == content


@pytest.mark.parametrize(
    ("target", "script", "expected"),
    [
        (["a", "--target=main"], "ps", "sleep 1000000"),
        (["a", "--copy-to=copy"], "echo $HOSTNAME", "copy"),
        (["node/node01"], "[ -d /host ] && echo $HOSTNAME", "node01"),
    ],
    ids=["ephemeral", "copy", "node"],
)
def test_debug(kubectl, run_pod, target, script, expected):
    run_pod("a")
    assert expected in kubectl(
        "debug", *target, "-iq", "--profile=general", "--image=busybox", stdin=f"{script}; exit\n"
    )


def test_the_python_client(cluster, api, run_pod):
    run_pod("a")
    with config.new_client_from_config(str(cluster.kubeconfig)) as connection:
        core = client.CoreV1Api(connection)
        command = ["sh", "-c", "read word; echo $word; echo oops >&2; exit 4"]
        streams = {"stdin": True, "stdout": True, "stderr": True, "tty": False, "_preload_content": False}
        session = stream(core.connect_get_namespaced_pod_exec, "a", api.namespace, command=command, **streams)
        session.write_stdin("hello\n")
        session.run_forever(PATIENCE)
        assert (session.read_stdout(0), session.read_stderr(0), session.returncode) == ("hello\n", "oops\n", 4)
        session.close()
