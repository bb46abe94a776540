"""The model files that the embedded engine runs: the default, one on disk, or one on the hub."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from livectx.errors import UsageError
from livectx.models import embedded

Progress = Callable[[str, float], object]

_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)/((?:\w[^/\\:]*/)*\w[^/\\:]*\.gguf)", re.IGNORECASE)
_HUB_PAGE = re.compile(
    r"https://(?:huggingface|hf)\.co/([^/]+/[^/]+)/(?:blob|resolve)/main/([^?]+).*"
)


class Weights:
    """A GGUF file on disk."""

    download_note = ""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = str(path)
        """What stands for it in Settings."""
        self.label = path.name.removesuffix(".gguf")

    def check(self) -> None:
        try:
            with self.path.open("rb") as file:
                magic = file.read(4)
        except OSError as error:
            raise UsageError(
                f"The model file {self.path} cannot be read: {error.strerror}. "
                "Name a GGUF file by its path, or as OWNER/REPO/FILE.gguf on Hugging Face."
            ) from None
        if magic != b"GGUF":
            raise UsageError(f"{self.path} is not a GGUF file.")

    async def install(self, ca_file: str, progress: Progress) -> None:
        """Make `path` exist."""
        self.check()


class DefaultWeights(Weights):
    download_note = embedded.DOWNLOAD_NOTE

    def __init__(self) -> None:
        super().__init__(embedded.model_path())
        self.name = ""
        self.label = embedded.NAME

    def check(self) -> None:
        """It is downloaded when it is needed."""

    async def install(self, ca_file: str, progress: Progress) -> None:
        from livectx.models.embedded.install import install

        await install(ca_file, progress)


class HubWeights(Weights):
    def __init__(self, repository: str, file: str) -> None:
        super().__init__(embedded.folder() / repository / file)
        self._repository = repository
        self._file = file
        self.name = f"{repository}/{file}"
        self.download_note = f"{self.path.name} is a one-time download from Hugging Face."

    def check(self) -> None:
        """It is downloaded when it is needed."""

    async def install(self, ca_file: str, progress: Progress) -> None:
        from livectx.models.embedded.install import install_gguf

        await install_gguf(self._repository, self._file, ca_file, progress)


def weights_named(name: str) -> Weights:
    """A file that exists comes before a file of the same name on the hub."""
    name = name.strip().strip("\"'")
    if name in ("", embedded.NAME):
        return DefaultWeights()
    page = _HUB_PAGE.fullmatch(name)
    if page:
        name = f"{page[1]}/{unquote(page[2])}"
    path = Path(os.path.expanduser(name)).absolute()  # noqa: PTH111 (Path's raises on ~nobody)
    on_hub = _HUB_NAME.fullmatch(name)
    if on_hub and not path.exists():
        return HubWeights(on_hub[1], on_hub[2])
    return Weights(path)
