"""The process that downloads one file: `downloader REPOSITORY REVISION FILE SHA256 FOLDER CA_FILE`.

huggingface-hub keeps its settings and its HTTP client in globals, and cannot be interrupted. In a
process of its own it changes nothing for the program that uses livectx, and Stop can end it.
It prints the bytes held and the total as it goes, and ends with the cause of any failure.
"""

import hashlib
import os
import re
import signal
import sys
from pathlib import Path
from typing import Any

import httpx2
import huggingface_hub as hub
from huggingface_hub.errors import GatedRepoError, HfHubHTTPError
from huggingface_hub.utils import tqdm  # type: ignore[attr-defined]

from livectx import network
from livectx.errors import LivectxError, ModelError
from livectx.models import embedded


class _Progress(tqdm):
    def __init__(self, *, total: int | None, initial: int, **_: Any) -> None:
        super().__init__(disable=True)  # type: ignore[no-untyped-call]
        self._held = initial
        self._total = total or 0

    def update(self, n: float | None = 1) -> None:
        self._held += int(n or 0)
        print(self._held, self._total, flush=True)  # raises once the parent has ended


def main(repository: str, revision: str, file: str, sha256: str, folder: str, ca_file: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to handle
    hosts = [hub.constants.ENDPOINT]
    try:
        client = httpx2.Client(
            verify=network.ssl_context(ca_file),
            proxy=network.proxy_for(hub.constants.ENDPOINT),
            trust_env=False,
            follow_redirects=True,
            event_hooks={"request": [lambda request: hosts.append(_host(request))]},
        )
        hub.set_client_factory(lambda: client)
        _download(repository, revision, file, sha256, folder)
    except LivectxError as error:
        sys.exit(str(error))
    except Exception as error:
        sys.exit(f"{file} could not be downloaded from {hosts[-1]}: {_cause(error)}")


def _download(repository: str, revision: str, file: str, sha256: str, folder: str) -> None:
    if hub.constants.HF_HUB_OFFLINE:
        raise ModelError(f"{file} cannot be downloaded while HF_HUB_OFFLINE is set.")
    token = False if repository == embedded.REPOSITORY else None  # None is the user's, if any
    url = hub.hf_hub_url(repository, file, revision=revision)
    # This fails at once where the hub is out of reach. The download would retry for half a minute.
    listed = hub.get_hf_file_metadata(url, token=token)
    etag = listed.etag or ""
    if not sha256 and re.fullmatch("[0-9a-f]{64}", etag):  # a large file's is its SHA-256
        sha256 = etag

    saved = hub.hf_hub_download(
        repository, file, revision=revision, local_dir=folder, token=token, tqdm_class=_Progress
    )
    path = Path(saved)
    with path.open("rb+") as content:
        os.fsync(content.fileno())
        found = hashlib.file_digest(content, "sha256").hexdigest()
    if sha256 and found != sha256:
        path.unlink()
        raise ModelError(
            f"The download of {file} does not match its checksum and was discarded. Try again."
        )


def _host(request: httpx2.Request) -> str:
    return request.url.netloc.decode()


def _cause(error: BaseException) -> str:
    if isinstance(error, GatedRepoError):
        return "its repository is gated. Accept its terms on the hub, and set HF_TOKEN."
    if isinstance(error, HfHubHTTPError):
        status = error.response.status_code
        if status in (401, 404):
            return (
                f"it has no such file (HTTP {status}). Check OWNER/REPO/FILE.gguf, or the path of "
                "a file on this machine. A private repository needs HF_TOKEN."
            )
        return f"HTTP {status}. Check that your network allows that host."
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "its certificate is not trusted. Add your company's CA file in Settings."
    detail = " ".join(str(error).split()).rstrip(".") or type(error).__name__
    if isinstance(error, httpx2.TransportError):
        return f"{detail}. Check that your network allows that host, and try again."
    return f"{detail}."


if __name__ == "__main__":
    main(*sys.argv[1:])
