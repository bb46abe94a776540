"""Nothing is lost: crowds, kills, full disks, and databases of other releases."""

import errno
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from benchmarks import durability
from livectx import Workspace
from livectx.errors import StorageError
from livectx.store import database
from livectx.store.migrations import migrations
from tests.browser import ROOT

linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's resource limits")


def test_processes_and_threads_share_a_new_workspace(tmp_path, api):
    assert durability.crowd(tmp_path, api.url, 400) == len(api.seen) == 400


def test_a_killed_process_loses_nothing_and_leaves_no_worker(home, api):
    assert durability.kills(home, api.url, 3) >= 3


@linux
@pytest.mark.parametrize("name", list(durability.LIMITS)[:-1])
def test_limits_refuse_under_a_memory_cap(tmp_path, name):
    assert durability.limit(tmp_path, name) > 0


def test_a_failed_write_leaves_the_file_as_it_was(ws, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    ws.secrets.set("KEY", "fake-key-1")
    monkeypatch.setattr(os, "fsync", full)
    for write in (
        lambda: ws.update("City weather", notes="new"),
        lambda: ws.secrets.set("KEY", "fake-key-2"),
    ):
        with pytest.raises(StorageError, match="disk is full"):
            write()
    assert ws.get("City weather").notes != "new"
    assert ws.secrets.get("KEY") == "fake-key-1"
    assert not list(ws.path.rglob("*.tmp"))


@linux
def test_a_log_that_cannot_grow_says_so_and_stays_whole(home, api, cli):
    import resource

    api.answer(["x" * 3_000_000])
    with Workspace() as ws:
        ws.add(name="a", url=api.url)
        ws.call("Today's notices")
    done = cli(
        "call",
        "a",
        "--json",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6)),
    )
    assert done.returncode == 1
    assert "disk is full" in done.json["error"]
    with Workspace() as ws, ws.store.db.read() as connection:
        assert connection.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
        assert len(ws.log()) == 1


@linux
def test_a_read_only_workspace_can_be_listed_and_sends_nothing(home, api):
    with Workspace() as ws:
        ws.add(name="a", url=api.url)
    subprocess.run(["chmod", "-R", "a-w", home], check=True)
    powerless = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

    def run(*args):
        command = [*powerless, sys.executable, "-m", "livectx", *args]
        return subprocess.run(command, cwd=ROOT, input="fake-key", capture_output=True, text=True)

    assert "City weather" in run("list").stdout
    for done in (run("call", "a"), run("secret", "set", "KEY")):
        assert done.returncode == 1
        assert "read-only" in done.stderr
    assert not api.seen
    subprocess.run(["chmod", "-R", "u+w", home], check=True)


@pytest.mark.parametrize("fault", ["newer release", "damaged"])
def test_a_database_that_cannot_be_used_is_left_untouched(home, fault):
    with Workspace() as ws:
        ws.call("Today's notices")
    with closing(sqlite3.connect(home / "livectx.db")) as db:
        db.execute("PRAGMA user_version = 99")
    if fault == "damaged":
        (home / "livectx.db").write_bytes(b"no database " * 100)
    before = (home / "livectx.db").read_bytes()
    with Workspace() as ws, pytest.raises(StorageError, match=fault):
        ws.call("Today's notices")
    assert (home / "livectx.db").read_bytes() == before


def test_the_version_is_the_number_of_migrations(ws):
    import sqlite_utils

    ws.log()
    db = sqlite_utils.Database(ws.path / "livectx.db")
    assert len(migrations.applied(db)) == database.VERSION
    assert migrations.pending(db) == []
