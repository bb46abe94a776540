"""The embedded engine, and its default model: small enough for any laptop, and needing no key."""

import os
from pathlib import Path

import platformdirs

NAME = "granite-4.0-350m"
REPOSITORY = f"ibm-granite/{NAME}"
REVISION = "bd8a1497065c0d6ba1ef19af6b0d2b14bacf71c2"
FILES = {  # name: (bytes, SHA-256)
    "config.json": (1_764, "089690e22b9eafadcdd385afa5b6f3ea2446674ff5398c71df23be059d7c795d"),
    "chat_template.jinja": (
        6_418,
        "9524df67b77a7b25a2dfee898f75b316a157eb9d855b51e32aeac79d7c8a83ce",
    ),
    "tokenizer.json": (
        7_153_421,
        "e2bad66439538cb4d5a7580680932432ed9ece9d3b8577e675512bdf11599253",
    ),
    "model.safetensors": (
        704_786_224,
        "21bc1ccaf0eb6a8a503addd93cb7422df71129de0a641a5525e4a665813b6dfc",
    ),
}
DOWNLOAD_BYTES = sum(size for size, _ in FILES.values())
WINDOW = 8192  # the model has 32,768, but a CPU takes minutes to read that much

DOWNLOAD_NOTE = (
    f"The embedded model is a one-time download of {DOWNLOAD_BYTES / 1e6:.0f} MB "
    "from Hugging Face, and then takes 380 MB of disk."
)
TINY_NOTE = "The embedded model is tiny: it can misread data or make things up."


def folder() -> Path:
    """Where downloaded models live. A file there exists only once it is complete."""
    cache = os.environ.get("LIVECTX_CACHE") or platformdirs.user_cache_path("livectx")
    return Path(cache).expanduser().absolute() / "models"


def model_path() -> Path:
    """The default model, converted."""
    return folder() / f"{NAME}-{REVISION[:8]}-q8_0.gguf"


def installed() -> bool:
    return model_path().is_file()
