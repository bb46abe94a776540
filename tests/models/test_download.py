"""Downloading a model, from a hub on loopback."""

import asyncio
import hashlib
import ssl
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import psutil
import pytest
import trustme

from livectx.errors import ModelError
from livectx.models import ModelChoice, embedded
from livectx.models.embedded import convert
from livectx.models.embedded.install import install, install_gguf
from tests.servers import Reply

WEIGHTS = b"GGUF" + bytes(range(256)) * 400
SHA256 = hashlib.sha256(WEIGHTS).hexdigest()
METADATA = {"X-Repo-Commit": embedded.REVISION, "X-Linked-ETag": f'"{SHA256}"'}


def listed(location):
    """The hub's answer for a large file: its size and checksum, and a redirect to a CDN."""
    return Reply("", 302, headers=METADATA | {"X-Linked-Size": len(WEIGHTS), "Location": location})


@pytest.fixture
def cdn(serve):
    return serve(Reply(WEIGHTS))


@pytest.fixture
def hub(serve, cdn, tmp_path, monkeypatch):
    """It has every file. The default model is a small stand-in, whose conversion is a copy."""
    started = serve(listed(f"http://localhost:{cdn.port}/blob"))
    monkeypatch.setenv("HF_ENDPOINT", started.url)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "huggingface"))
    monkeypatch.delenv("HF_TOKEN", raising=False)
    monkeypatch.setenv("LIVECTX_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(embedded, "FILES", {"weights": (len(WEIGHTS), SHA256)})
    monkeypatch.setattr(embedded, "DOWNLOAD_BYTES", len(WEIGHTS))
    monkeypatch.setattr(
        convert, "convert", lambda folder, file: file.write_bytes((folder / "weights").read_bytes())
    )
    return started


def install_default(ca_file=""):
    fractions = []
    asyncio.run(install(ca_file, lambda _, fraction: fractions.append(fraction)))
    assert embedded.model_path().read_bytes() == WEIGHTS
    assert not embedded.model_path().with_suffix(".parts").exists()
    return fractions


def install_file(file="small.gguf"):
    asyncio.run(install_gguf("owner/repo", file, "", lambda *_: None))


def test_the_default_is_a_pinned_revision_and_nothing_else_is_asked_or_told(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_expired")
    fractions = install_default()
    assert fractions == sorted(fractions)
    assert fractions[-2:] == [1, 1]
    pinned = f"/{embedded.REPOSITORY}/resolve/{embedded.REVISION}/weights"
    assert {request.path for request in hub.seen} == {pinned}
    assert "agent/" not in hub.seen[0].headers["User-Agent"]
    assert not any("Authorization" in request.headers for request in hub.seen)


def test_a_file_on_the_hub_is_downloaded_once_with_its_shards(ws, hub, cdn):
    file = "q4/big-00001-of-00002.gguf"
    model = ws.models.get(ModelChoice("embedded", f"owner/repo/{file}"))
    assert "one-time download" in model.download_note
    install_file(file)
    install_file(file)
    assert model.download_note == ""
    assert len(cdn.seen) == 2
    assert len(list((embedded.folder() / "owner/repo/q4").glob("*.gguf"))) == 2


def test_a_dropped_download_goes_on(hub, cdn):
    cut_off = Reply(WEIGHTS[:40_000], headers={"Content-Length": str(len(WEIGHTS))})
    cdn.answer(cut_off, Reply(WEIGHTS))
    install_default()


@pytest.mark.parametrize("download", [install_default, install_file])
def test_a_damaged_download_is_discarded(hub, cdn, download):
    cdn.answer(Reply(WEIGHTS[::-1]), Reply(WEIGHTS))
    with pytest.raises(ModelError, match="checksum"):
        download()
    assert list(embedded.folder().rglob("*.gguf")) == []
    download()


def test_the_host_that_failed_is_the_one_named(hub, cdn):
    cdn.answer(Reply("Blocked", 403))
    with pytest.raises(ModelError, match=f"from localhost:{cdn.port}: HTTP 403"):
        install_default()


def test_a_file_that_the_hub_lacks(hub):
    hub.answer(Reply("", 404, headers={"X-Error-Code": "EntryNotFound"}))
    with pytest.raises(ModelError, match="no such file"):
        install_file()


def test_the_ca_file_covers_the_download(hub, cdn, serve, tmp_path, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    monkeypatch.setenv("HF_ENDPOINT", serve(listed(f"http://localhost:{cdn.port}/"), tls=tls).url)
    with pytest.raises(ModelError, match="not trusted"):
        install_default()
    install_default(str(tmp_path / "ca.pem"))


def test_the_download_goes_through_the_proxy(hub, serve, monkeypatch):
    proxy = serve(Reply(WEIGHTS, headers=METADATA))
    monkeypatch.setenv("HF_ENDPOINT", "http://hub.invalid")
    monkeypatch.setenv("http_proxy", proxy.url)
    install_default()
    assert urlsplit(proxy.seen[0].target).hostname == "hub.invalid"


def test_a_failed_conversion_keeps_the_download(hub, cdn, monkeypatch):
    def fill_the_disk(folder, file):
        file.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patched:
        patched.setattr(convert, "convert", fill_the_disk)
        with pytest.raises(ModelError, match="No space left"):
            install_default()
    assert not embedded.installed()
    install_default()
    assert len(cdn.seen) == 1


def test_two_at_once_download_once(hub, cdn):
    with ThreadPoolExecutor() as pool:
        list(pool.map(install_default, ["", ""]))
    assert len(cdn.seen) == 1


def test_stop_ends_the_download_and_leaves_no_part_of_it(hub, cdn):
    cdn.answer(Reply(WEIGHTS, drip=0.01))

    async def stop_midway():
        download = asyncio.create_task(install("", lambda *_: None))
        while not cdn.seen and not download.done():
            await asyncio.sleep(0.05)
        download.cancel()
        await asyncio.wait([download])

    before = psutil.Process().children()
    asyncio.run(stop_midway())
    assert psutil.Process().children() == before
    assert list(embedded.folder().rglob("*.incomplete")) == []
