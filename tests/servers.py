"""A scripted HTTP server on loopback."""

import json
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Reply:
    body: object = "{}"
    """Bytes, text, or any other value to send as JSON."""
    status: int = 200
    type: str | None = "application/json"
    headers: dict = field(default_factory=dict)
    delay: float = 0
    drip: float = 0
    """Seconds between the body's bytes."""

    def payload(self):
        if isinstance(self.body, bytes):
            return self.body
        return (
            self.body if isinstance(self.body, str) else json.dumps(self.body, ensure_ascii=False)
        ).encode()


@dataclass
class Seen:
    method: str
    target: str
    headers: Message
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return parse_qsl(urlsplit(self.target).query, keep_blank_values=True)

    @property
    def form(self):
        return parse_qsl(self.body.decode(), keep_blank_values=True)

    @property
    def json(self):
        return json.loads(self.body)


class Server:
    """Answers with `replies` in turn, repeating the last. A reply may be a function."""

    def __init__(self, *replies, tls=None):
        self.answer(*replies)
        self.seen = []
        self.stopped = False
        self._lock = threading.Lock()
        self._http = _Http(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True)
        self.port = self._http.server_port
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, *replies):
        self._replies = list(replies) or [Reply()]

    def stop(self):
        self.stopped = True
        self._http.shutdown()
        self._http.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def reply_to(self, request):
        with self._lock:
            self.seen.append(request)
            reply = self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]
        reply = reply(request) if callable(reply) else reply
        return reply if isinstance(reply, Reply) else Reply(reply)


class _Http(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        pass  # clients hang up when they reach a limit


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        if self.server.owner.stopped:
            self.close_connection = True
            return
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        reply = self.server.owner.reply_to(Seen(self.command, self.path, self.headers, body))
        payload = reply.payload()
        time.sleep(reply.delay)
        headers = {"Content-Type": reply.type, "Content-Length": str(len(payload))} | reply.headers
        self.close_connection |= headers["Content-Length"] != str(len(payload))
        self.send_response(reply.status)
        for name, value in headers.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        if self.command == "HEAD":
            return
        for piece in [bytes([byte]) for byte in payload] if reply.drip else [payload]:
            self.wfile.write(piece)
            time.sleep(reply.drip)

    do_GET = do_HEAD = do_POST = do_CONNECT = respond

    def log_message(self, *_):
        pass
