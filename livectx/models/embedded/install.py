"""Puts a model in the cache. It may be interrupted at any point, or run twice at once."""

import asyncio
import os
import re
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from filelock import AsyncFileLock

from livectx.errors import ModelError
from livectx.models import embedded

Progress = Callable[[str, float], object]
"""Takes what is being done, and how much of the whole is done, from 0 to 1."""

_HUB_SETTINGS = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_XET": "1",  # Xet has its own HTTP client, which ignores the CA file
}
_FIRST_SHARD = re.compile(r"(.*)-00001-of-(\d{5})\.gguf")


async def install(ca_file: str, progress: Progress) -> None:
    """Download and convert the default model."""
    target = embedded.model_path()
    done = 0

    def report(held: int, _: int) -> None:
        _report(progress, done + held, embedded.DOWNLOAD_BYTES)

    async with _work_folder(target, progress) as folder:
        if target.is_file():
            return
        for file, (size, sha256) in embedded.FILES.items():
            report(0, size)
            source = [embedded.REPOSITORY, embedded.REVISION, file, sha256]
            await _download(source, folder, ca_file, report)
            done += size
        progress("Converting the model", 1)
        await asyncio.to_thread(_convert, folder, target)


async def install_gguf(repository: str, file: str, ca_file: str, progress: Progress) -> None:
    """Download a GGUF file, with the rest of its shards if it is the first of several."""
    home = embedded.folder() / repository

    def report(held: int, total: int) -> None:
        _report(progress, held, total)

    async with _work_folder(home / file, progress) as folder:
        for shard in reversed(_shards(file)):  # the first marks the model as complete
            if not (home / shard).is_file():
                progress("Downloading the model", 0)
                await _download([repository, "main", shard, ""], folder, ca_file, report)
                (folder / shard).replace(home / shard)


def _shards(file: str) -> list[str]:
    first = _FIRST_SHARD.fullmatch(file)
    if not first:
        return [file]
    stem, count = first.groups()
    return [f"{stem}-{number:05}-of-{count}.gguf" for number in range(1, int(count) + 1)]


def _report(progress: Progress, held: int, total: int) -> None:
    total = max(total, held, 1)
    progress(f"Downloading the model: {held / 1e6:,.0f} of {total / 1e6:,.0f} MB", held / total)


@asynccontextmanager
async def _work_folder(target: Path, progress: Progress) -> AsyncIterator[Path]:
    """A folder for making `target`, one process at a time. A failure keeps its complete files."""
    folder = target.with_suffix(".parts")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        progress("Waiting for another download of the model", 0)
        async with AsyncFileLock(target.with_suffix(".lock"), run_in_executor=False):
            folder.mkdir(exist_ok=True)
            try:
                yield folder
            finally:
                for unfinished in folder.rglob("*.incomplete"):
                    unfinished.unlink()
            shutil.rmtree(folder, ignore_errors=True)
    except OSError as error:
        raise ModelError(
            f"The model could not be saved in {target.parent}: {error.strerror or error}. "
            "LIVECTX_CACHE chooses another folder."
        ) from error


async def _download(
    source: list[str], folder: Path, ca_file: str, report: Callable[[int, int], None]
) -> None:
    """`source` is the repository, the revision, the file, and its SHA-256 if that is known."""
    module = "livectx.models.embedded.downloader"
    command = [sys.executable, "-P", "-m", module, *source, str(folder), ca_file]
    search_path = [str(Path(__file__).parents[3]), os.environ.get("PYTHONPATH", "")]
    python = {"PYTHONPATH": os.pathsep.join(filter(None, search_path)), "PYTHONUTF8": "1"}
    with tempfile.TemporaryFile() as log:
        process = await asyncio.create_subprocess_exec(
            *command,
            env=os.environ | _HUB_SETTINGS | python,
            stdout=asyncio.subprocess.PIPE,
            stderr=log,
        )
        assert process.stdout
        try:
            async for line in process.stdout:
                held, total = line.split()
                report(int(held), int(total))
        except BaseException:
            process.kill()
            raise
        finally:
            await process.wait()
        if process.returncode:
            log.seek(0)
            last_line = log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise ModelError(last_line or "The download of the model was ended. Try again.")


def _convert(folder: Path, target: Path) -> None:
    from livectx.models.embedded.convert import convert

    for stale in folder.glob("*.gguf"):
        stale.unlink()
    # The thread of a stopped attempt may still be writing a draft of its own.
    draft = folder / f"{os.urandom(8).hex()}.gguf"
    convert(folder, draft)
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    draft.replace(target)
