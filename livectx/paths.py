"""Where the shipped files, the default workspace and the server are."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_INSTALLED = (_PACKAGE / "dashboard").is_dir()

SHIPPED = _PACKAGE / "dashboard" if _INSTALLED else _PACKAGE.parent
"""The folder of `app.py`, `pages/` and `data/`: inside the package in a wheel, else the checkout."""

SERVE_PORT = 8700
"""Where `livectx serve` listens unless it is told otherwise."""


def default_home() -> Path:
    if home := os.environ.get("LIVECTX_HOME"):
        return Path(home)
    if not _INSTALLED:
        return SHIPPED / "data" / "workspace"
    import platformdirs

    return platformdirs.user_data_path("livectx", appauthor=False)
