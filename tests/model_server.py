"""A scripted model server on loopback that speaks OpenAI's Chat Completions.

    with ModelServer(calls(("City_weather", {"city": "Seoul"})), says("It is mild.")) as model:
        ...  # livectx chat QUESTION --model scripted --base-url {model.url}
        model.requests[1]["messages"]

Each request for an answer takes the next step of the script, and the last step repeats. A step is
a list of stream events (`says`, `calls`, or your own `chunk`s), a `Failure`, or a function from the
request's body to one of those. In a list, a `threading.Event` holds the stream until it is set,
and `DROP` cuts the connection.
"""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DROP = object()
DONE = "data: [DONE]\n\n"


@dataclass
class Failure:
    status: int
    message: str
    code: str | int | None = None
    extra: dict = field(default_factory=dict)
    """More keys of the error."""


def chunk(delta=None, finish=None, **extra):
    choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish}]
    head = {
        "id": "chatcmpl-1",
        "object": "chat.completion.chunk",
        "created": 1_700_000_000,
        "model": "scripted",
    }
    return {**head, "choices": choices, **extra}


def ending(finish="stop", usage=(100, 10)):
    counts = usage and {
        "prompt_tokens": usage[0],
        "completion_tokens": usage[1],
        "total_tokens": sum(usage),
    }
    return [chunk({}, finish), *([chunk(usage=counts)] if counts else []), DONE]


def says(*pieces, usage=(100, 10)):
    """Streams an answer, a chunk per piece."""
    events = [
        chunk({"role": "assistant", "content": p}) if isinstance(p, str) else p for p in pieces
    ]
    return [*events, *ending(usage=usage)]


def tool_call(name, arguments, **fields):
    """One entry of `tool_calls`, with `arguments` sent just as given."""
    return {"type": "function", "function": {"name": name, "arguments": arguments}, **fields}


def calls(*wanted):
    """Calls tools, each given as (name, arguments). A name of None is the first tool on offer."""

    def step(body):
        entries = [
            tool_call(
                name or body["tools"][0]["function"]["name"],
                json.dumps(arguments),
                index=index,
                id=f"call_{len(body['messages'])}_{index}",
            )
            for index, (name, arguments) in enumerate(wanted)
        ]
        return [
            *(chunk({"role": "assistant", "tool_calls": [entry]}) for entry in entries),
            *ending("tool_calls"),
        ]

    return step


def echoes(body):
    """Answers with the last message of the request: the data that the model was given."""
    return says(body["messages"][-1]["content"])


class ModelServer:
    def __init__(self, *script):
        self.script = list(script) or [says("Hello.")]
        self.routes = {
            "/v1/models": {"object": "list", "data": [{"id": "scripted", "object": "model"}]}
        }
        self.requests = []  # the body of each request for an answer
        self.headers = []  # and its headers, in lower case
        self.paths = []
        self.route_headers = []  # the headers of each request to one of `routes`
        self._lock = threading.Lock()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.model = self
        self.origin = f"http://127.0.0.1:{self._http.server_port}"
        self.url = f"{self.origin}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def play(self, *script):
        """Replaces the script."""
        self.script = list(script)

    def close(self):
        self._http.shutdown()
        self._http.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _next(self, path, headers, body):
        with self._lock:
            self.paths.append(path)
            self.headers.append({name.lower(): value for name, value in headers.items()})
            self.requests.append(body)
            step = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        return step(body) if callable(step) else step


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.model.route_headers.append(self.headers)
        found = self.server.model.routes.get(self.path.partition("?")[0])
        self._json(404 if found is None else 200, found or {})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path in self.server.model.routes:
            self.do_GET()
            return
        step = self.server.model._next(self.path, self.headers, body)
        if isinstance(step, Failure):
            error = {"message": step.message, "type": "error", "code": step.code}
            self._json(step.status, {"error": error | step.extra})
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        try:
            self._stream(step)
        except ConnectionError:  # the client pressed Stop
            self.close_connection = True

    def _stream(self, events):
        for event in events:
            if event is DROP:
                self.close_connection = True
                return
            if isinstance(event, threading.Event):
                event.wait(60)
                continue
            if not isinstance(event, str):
                name = f"event: {event['type']}\n" if "type" in event else ""
                event = f"{name}data: {json.dumps(event, ensure_ascii=False)}\n\n"
            data = event.encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        self.wfile.write(b"0\r\n\r\n")

    def _json(self, status, value):
        data = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
