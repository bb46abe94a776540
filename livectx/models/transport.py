"""The HTTP client for models. The providers' libraries take httpx2, where the rest of livectx uses httpx."""

import httpx2

from livectx import network


def http_client(url: str, ca_file: str, patience: float = 300) -> httpx2.AsyncClient:
    """It follows no redirect, so a key and a prompt reach only the server that was chosen."""
    return httpx2.AsyncClient(
        verify=network.ssl_context(ca_file),
        proxy=network.proxy_for(url),
        trust_env=False,
        timeout=httpx2.Timeout(patience, connect=min(patience, 10)),
    )
