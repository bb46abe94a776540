"""Downloads and converts the embedded model. It may be interrupted at any point, or run by two processes at once."""

import asyncio
import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

import httpx
from filelock import AsyncFileLock

from livectx import network
from livectx.errors import ModelError
from livectx.models import embedded

Progress = Callable[[str, float], object]
"""Takes what is being done, and how much of the whole is done, from 0 to 1."""


async def install(ca_file: str, progress: Progress) -> None:
    """Makes `embedded.model_path()` exist, going on from whatever an earlier attempt left."""
    target = embedded.model_path()
    parts = target.with_suffix(".parts")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        progress("Waiting for another download of the model", 0)
        async with AsyncFileLock(target.with_suffix(".lock"), run_in_executor=False):
            if not target.is_file():
                parts.mkdir(exist_ok=True)
                await _download_all(parts, ca_file, progress)
                progress("Converting the model", 1)
                await asyncio.to_thread(_convert, parts, target)
            shutil.rmtree(parts, ignore_errors=True)
    except OSError as error:
        raise ModelError(
            f"The embedded model could not be saved in {target.parent}: {error.strerror or error}. "
            "It needs 1.1 GB free while it is set up; LIVECTX_CACHE chooses another folder."
        ) from error


async def download(
    url: str, target: Path, size: int, sha256: str, ca_file: str, seen: Callable[[int], None]
) -> None:
    """Completes the file `target` from `url` and checks it. `seen` takes the number of bytes held so far."""
    have = target.stat().st_size if target.exists() else 0
    if have < size:
        try:
            await _fetch(url, target, have, size, ca_file, seen)
        except httpx.HTTPError as error:
            status = (
                isinstance(error, httpx.HTTPStatusError) and f"HTTP {error.response.status_code}"
            )
            raise ModelError(
                f"The embedded model could not be downloaded from {httpx.URL(url).host}: "
                f"{status or str(error) or type(error).__name__}. Try again to go on from where it stopped, "
                "or choose another model in Settings."
            ) from error
    if await asyncio.to_thread(_sha256, target) != sha256:
        target.unlink()
        raise ModelError(
            f"The download of {target.name} does not match its checksum and was discarded. Try again."
        )


async def _fetch(
    url: str, target: Path, have: int, size: int, ca_file: str, seen: Callable[[int], None]
) -> None:
    client = httpx.AsyncClient(
        verify=network.ssl_context(ca_file),
        proxy=network.proxy_for(url),
        trust_env=False,
        follow_redirects=True,
        timeout=60,
    )
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    async with client, client.stream("GET", url, headers=headers) as response:
        response.raise_for_status()
        with target.open("ab" if response.status_code == 206 else "wb") as file:
            async for chunk in response.aiter_bytes():
                file.write(chunk)
                if file.tell() > size:
                    return
                seen(file.tell())


async def _download_all(folder: Path, ca_file: str, progress: Progress) -> None:
    hub = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    total, done = embedded.DOWNLOAD_BYTES, 0

    def seen(held: int) -> None:
        progress(
            f"Downloading the model: {(done + held) / 1e6:.0f} of {total / 1e6:.0f} MB",
            (done + held) / total,
        )

    for name, (size, sha256) in embedded.FILES.items():
        seen(0)
        url = f"{hub}/{embedded.REPOSITORY}/resolve/{embedded.REVISION}/{name}"
        await download(url, folder / name, size, sha256, ca_file, seen)
        done += size


def _convert(parts: Path, target: Path) -> None:
    from livectx.models.embedded.convert import convert

    for stale in parts.glob("*.gguf"):
        stale.unlink()
    draft = (
        parts / f"{os.urandom(8).hex()}.gguf"
    )  # a stopped attempt's thread may still be writing its own
    convert(parts, draft)
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    draft.replace(target)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
