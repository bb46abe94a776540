"""What the tests of reading share."""

import json

from tests.servers import Reply


def read(call, api, body, read_as):
    api.answer(Reply(body, type="text/plain"))
    result = call(read_as=read_as, max_tokens=0)
    return json.loads(result.text) if result.ok else result.error
