"""The embedded engine: naming a file, its server, and real answers."""

import subprocess
import sys

import httpx2
import psutil
import pytest

from livectx.errors import ModelError, UsageError
from livectx.models import ModelChoice, embedded
from livectx.models.embedded import server
from tests.browser import ROOT
from tests.chatting import until


def test_a_path_is_saved_so_that_it_works_from_any_folder(ws, tmp_path, monkeypatch):
    file = tmp_path / "looks/like/hub.gguf"
    file.parent.mkdir(parents=True)
    file.write_bytes(b"GGUF")
    monkeypatch.chdir(tmp_path)
    ws.models.choose(ModelChoice("embedded", '"looks/like/hub.gguf"'))
    assert ws.models.current.name == str(file)
    assert ws.models.get().label == "hub (embedded)"


@pytest.mark.parametrize(
    "typed",
    [
        "owner/repo/q4/a.gguf",
        "https://huggingface.co/owner/repo/blob/main/q4/a.gguf",
        "https://huggingface.co/owner/repo/resolve/main/q4/a.gguf?download=true",
    ],
)
def test_a_file_on_the_hub_as_people_paste_it(ws, typed):
    assert ws.models.parse(f"embedded:{typed}").name == "owner/repo/q4/a.gguf"


@pytest.mark.parametrize(
    "typed", ["missing.gguf", "owner/repo", "owner/repo/../../../a.gguf", "~nobody-here/a.gguf"]
)
def test_a_name_that_is_no_file_is_refused(ws, typed):
    with pytest.raises(UsageError, match="OWNER/REPO/FILE"):
        ws.models.parse(f"embedded:{typed}")


def test_a_file_that_is_not_gguf_is_refused(ws):
    with pytest.raises(UsageError, match="is not a GGUF file"):
        ws.models.parse(f"embedded:{__file__}")


def test_a_damaged_file_is_named_and_the_user_is_not_told_to_delete_their_own(ws, tmp_path):
    file = tmp_path / "damaged.gguf"
    file.write_bytes(b"GGUF" + bytes(100))
    with pytest.raises(ModelError, match=r"damaged\.gguf did not start") as caught:
        ws.models.test(ModelChoice("embedded", str(file)))
    assert "delete" not in str(caught.value)


def test_only_the_default_model_has_the_traits_of_a_tiny_one(ws):
    assert ws.models.get().chooses_calls_first
    other = ws.models.get(ModelChoice("embedded", "owner/repo/a.gguf"))
    assert not other.chooses_calls_first
    assert not other.plain_results
    assert other.caution == ""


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
    assert reply.usage.cost == 0
    assert not reply.usage.estimated


def test_it_runs_any_gguf_file(ws, embedded_model, tmp_path):
    file = tmp_path / "my model.gguf"
    file.symlink_to(embedded.model_path())
    trial = ws.models.test(ModelChoice("embedded", str(file)))
    assert trial.calls_tools
    assert trial.window == embedded.WINDOW
    assert trial.destination.place == "machine"


def test_its_server_needs_the_key_listens_on_loopback_and_is_restarted(embedded_model):
    running = server.running()
    keyless = httpx2.post(f"{running.base_url}/chat/completions", json={}, trust_env=False)
    assert keyless.status_code == 401
    process = psutil.Process(running.process.pid)
    assert {link.laddr.ip for link in process.net_connections()} == {"127.0.0.1"}
    assert running.key not in " ".join(process.cmdline())
    running.process.kill()
    running.process.wait()
    assert server.running().process.poll() is None


def test_its_server_ends_with_a_killed_parent(embedded_model):
    code = (
        "from livectx.models.embedded import server;"
        "print(server.running().process.pid, flush=True); input()"
    )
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
