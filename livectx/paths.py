"""Where the shipped files, the default workspace and the server are."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_INSTALLED = (_PACKAGE / "dashboard").is_dir()

SHIPPED = _PACKAGE / "dashboard" if _INSTALLED else _PACKAGE.parent
"""The folder of `app.py`, `pages/` and `data/`: in a wheel the package, else the checkout."""

SERVE_PORT = 8700
"""Where `livectx serve` listens unless it is told otherwise."""


def default_home() -> Path:
    home = os.environ.get("LIVECTX_HOME")
    if home:
        return Path(home)
    if not _INSTALLED:
        return SHIPPED / "data" / "workspace"
    import platformdirs

    return platformdirs.user_data_path("livectx", appauthor=False)
