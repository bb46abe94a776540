"""HTTP to a model's server."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import httpx2

from livectx import network
from livectx.errors import LivectxError, ModelError

if TYPE_CHECKING:
    from livectx.models.model import Model

_PLAIN_HEADERS = {
    "accept",
    "accept-encoding",
    "anthropic-beta",
    "anthropic-version",
    "connection",
    "content-length",
    "content-type",
    "host",
    "user-agent",
}


class Server:
    """It follows no redirect, so a key and a prompt reach only the server that was chosen."""

    def __init__(self, model: "Model", url: str, key: str, timeout: float) -> None:
        self.url = url
        self.key = key
        self.authorization = {"Authorization": f"Bearer {key}"} if key else {}
        self.sent = ""
        """The body of the latest request."""
        self._model = model
        self.http = httpx2.AsyncClient(
            verify=network.ssl_context(model.store.settings.get().ca_file),
            proxy=network.proxy_for(url),
            trust_env=False,
            timeout=httpx2.Timeout(timeout, connect=min(timeout, 10)),
            event_hooks={"request": [self._before_sending]},
        )

    async def json(
        self, method: str, url: str, body: object = None, headers: dict[str, str] | None = None
    ) -> Any:
        """One request outside the provider's library. `headers` replace the usual bearer token."""
        headers = headers or self.authorization
        response = await self.http.request(method, url, json=body, headers=headers)
        response.raise_for_status()
        try:
            return response.json()
        except ValueError:
            raise ModelError(
                f"{self._model.server_name} did not answer {response.url.path} with JSON. "
                "Check the server's URL, which usually ends in /v1."
            ) from None

    @contextmanager
    def explained(self) -> Iterator[None]:
        """The boundary: three vendors' libraries, on any server's bytes, can raise anything."""
        try:
            yield
        except LivectxError:
            raise
        except Exception as error:
            from livectx.models.failures import explain

            raise explain(error, self._model.server_name, self._model.label, self.key) from None

    async def _before_sending(self, request: httpx2.Request) -> None:
        self.sent = request.content.decode()
        if self._model.needs_key and self._model.has_own_library:
            return
        # The libraries add keys and account ids from the environment, meant for their vendors only.
        for name in set(request.headers) - _PLAIN_HEADERS:
            holds_the_key = self.key and request.headers[name].removeprefix("Bearer ") == self.key
            if not holds_the_key:
                del request.headers[name]
