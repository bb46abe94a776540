"""Real APIs' responses and OpenAPI documents.

They are other people's data, so they are not in the project.
LIVECTX_RECORDED names a folder that has them in `responses/` and `openapi/`.
"""

import os
from pathlib import Path

RECORDED = Path(os.environ.get("LIVECTX_RECORDED") or os.devnull).resolve()
RESPONSES = RECORDED / "responses"
WITHOUT = "LIVECTX_RECORDED names no folder of real APIs' recorded responses"
