"""The state folder, with its locks and logs."""

import os
import subprocess
import sys

import pytest

from minik8s.cluster import logs
from minik8s.cluster.home import ClusterError, Home, write_private
from minik8s.cluster.locks import holder


def test_delete_removes_only_what_is_ours(tmp_path):
    home, elsewhere = Home(tmp_path / "home"), tmp_path / "elsewhere"
    write_private(home.root / "thesis.txt", b"mine")
    write_private(elsewhere / "photo", b"mine")
    with home.locked():
        write_private(home.pki / "ca.key", b"ours")
        home.data.symlink_to(elsewhere)
        home.delete()
    assert {path.name for path in tmp_path.rglob("*")} == {"home", "thesis.txt", "elsewhere", "photo"}


def test_a_folder_whose_names_clash_with_ours_is_not_adopted(tmp_path):
    (tmp_path / "data").mkdir()
    with pytest.raises(ClusterError, match="already holds data, which minik8s did not make"), Home(tmp_path).locked():
        pass
    assert not Home(tmp_path).exists


def test_a_pid_is_believed_only_while_its_process_holds_the_lock(tmp_path):
    pid_file = tmp_path / "it.pid"
    pid_file.write_text(str(os.getpid()))
    assert holder(pid_file) is None
    script = "import sys; from minik8s.cluster.locks import claim; claim(sys.argv[1]); print(flush=True); input()"
    command = [sys.executable, "-c", script, pid_file]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        first.stdout.readline()
        assert subprocess.run(command, input=b"\n", capture_output=True).returncode == 1
        assert holder(pid_file) == first.pid
        first.kill()
    assert holder(pid_file) is None


def test_a_log_is_bounded_and_a_follower_misses_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "LARGEST_LOG", 20)
    log = tmp_path / "it.log"
    follower = logs.read(log, follow=True)
    assert next(follower) == b""
    for line in (b"line %d\n" % n for n in range(6)):
        logs.append(log, line)
        assert next(follower) == line
    assert list(logs.read(log)) == [b"line 2\nline 3\nline 4\nline 5\n"]
    assert [next(logs.read(log, n)) for n in (0, 3)] == [b"", b"line 3\nline 4\nline 5\n"]
