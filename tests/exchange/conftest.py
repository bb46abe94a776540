import json

import pytest

from livectx.definition import secret_names


@pytest.fixture
def only(ws):
    def read(root, **options):
        (item,) = ws.exchange.read(json.dumps(root), **options).items
        return item

    return read


@pytest.fixture
def send(ws, api, only):
    """Imports the one operation, gives each secret its own name as its value, and calls it."""

    def run(root, arguments=None):
        item = only(root, base_url=api.url)
        assert item.context, item.reason
        (context,) = ws.exchange.add([item.context], overwrite=True)
        for name in secret_names(context):
            ws.secrets.set(name, name.lower())
        result = ws.call(context, arguments)
        assert result.ok, result.error
        return api.seen[-1]

    return run
