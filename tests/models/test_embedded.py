"""The embedded model: its download, its server, and real answers."""

import asyncio
import hashlib
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest

from livectx.errors import ModelError
from livectx.models import embedded
from livectx.models.embedded import convert, server
from livectx.models.embedded.install import install
from tests.browser import ROOT
from tests.chatting import embedded_model, until  # noqa: F401
from tests.servers import Reply

# ruff: noqa: F811

WEIGHTS = bytes(range(256)) * 400
CUT_OFF = Reply(WEIGHTS[:40_000], headers={"Content-Length": str(len(WEIGHTS))})


def ranged(request):
    start = int(request.headers.get("Range", "bytes=0-")[6:-1])
    return Reply(WEIGHTS[start:], 206 if start else 200)


@pytest.fixture
def hub(api, tmp_path, monkeypatch):
    """A hub on loopback with a small stand-in for the weights, whose conversion is a copy."""
    monkeypatch.setenv("HF_ENDPOINT", api.url)
    monkeypatch.setenv("LIVECTX_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(
        embedded, "FILES", {"weights": (len(WEIGHTS), hashlib.sha256(WEIGHTS).hexdigest())}
    )
    monkeypatch.setattr(embedded, "DOWNLOAD_BYTES", len(WEIGHTS))
    monkeypatch.setattr(
        convert,
        "convert",
        lambda source, target: target.write_bytes((source / "weights").read_bytes()),
    )
    api.answer(ranged)
    return api


def set_up():
    fractions = []
    asyncio.run(install("", lambda _, fraction: fractions.append(fraction)))
    assert embedded.model_path().read_bytes() == WEIGHTS
    assert not embedded.model_path().with_suffix(".parts").exists()
    return fractions


def test_the_download_is_of_a_pinned_revision_and_reports_progress(hub):
    fractions = set_up()
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, 1)
    assert f"/resolve/{embedded.REVISION}/" in hub.seen[0].path


@pytest.mark.parametrize(
    ("first", "cause", "resumed"),
    [
        (CUT_OFF, "could not be downloaded", "bytes=40000-"),
        (Reply("Forbidden", 403), "HTTP 403", None),
        (Reply("<html>Sign in to the guest network</html>"), "checksum", None),
        (Reply(WEIGHTS[::-1]), "checksum", None),
        (Reply(WEIGHTS * 2), "checksum", None),
    ],
)
def test_a_failed_download_does_no_harm(hub, first, cause, resumed):
    hub.answer(first, ranged)
    with pytest.raises(ModelError, match=cause):
        set_up()
    assert not embedded.installed()
    set_up()
    assert hub.seen[-1].headers.get("Range") == resumed


def test_a_server_that_cannot_resume_starts_again(hub):
    hub.answer(CUT_OFF, Reply(WEIGHTS))
    with pytest.raises(ModelError):
        set_up()
    set_up()


def test_a_failed_conversion_keeps_the_download(hub, monkeypatch):
    def fill_the_disk(source, target):
        target.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patched:
        patched.setattr(convert, "convert", fill_the_disk)
        with pytest.raises(ModelError, match="No space left"):
            set_up()
    assert not embedded.installed()
    set_up()
    assert len(hub.seen) == 1


def test_two_at_once_download_once(hub):
    hub.answer(Reply(WEIGHTS, delay=0.3))
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: set_up(), range(2)))
    assert len(hub.seen) == 1


def test_a_damaged_file_is_named(hub, ws):
    server.stop()
    set_up()
    assert str(embedded.model_path()) in ws.chat.ask("Hi").error


@pytest.mark.parametrize(
    ("question", "contexts", "fact"),
    [
        ("What is the weather in Seoul?", ["City weather"], "18"),
        ("Which room is the all-hands meeting in?", ["Today's notices"], "402"),
        ("What is the weather in Seoul?", ["Today's notices", "City weather"], "18"),
        ("Which room is the all-hands meeting in?", ["Today's notices", "City weather"], "402"),
    ],
)
def test_it_answers_from_live_data(ws, embedded_model, question, contexts, fact):
    reply = ws.chat.ask(question, contexts)
    assert fact in reply.answer, reply
    assert (reply.usage.cost, reply.usage.estimated) == (0, False)


def test_its_server_needs_the_key_listens_on_loopback_and_is_restarted(embedded_model):
    running = server.running()
    assert (
        httpx.post(f"{running.base_url}/chat/completions", json={}, trust_env=False).status_code
        == 401
    )
    process = psutil.Process(running.process.pid)
    assert {link.laddr.ip for link in process.net_connections()} == {"127.0.0.1"}
    assert running.key not in " ".join(process.cmdline())
    running.process.kill()
    running.process.wait()
    assert server.running().process.poll() is None


def test_its_server_ends_with_a_killed_parent(embedded_model):
    code = "from livectx.models.embedded import server; print(server.running().process.pid, flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", code], cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()

    def has_ended():
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert until(has_ended)
