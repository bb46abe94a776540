import subprocess
import sys
from contextlib import ExitStack

import httpx2
import pytest

from tests.browser import ROOT


class Served:
    """`livectx serve ARGS` on a free port."""

    def __init__(self, *args, python=()):
        command = [sys.executable, *python, "-m", "livectx", "serve", "--port", "0", *args]
        self.process = subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, encoding="utf-8")
        self.said = ""
        for line in self.process.stderr:
            self.said += line
            if line.startswith("Serving "):
                break
        assert "Serving " in self.said, self.said
        self.url = self.said.split()[-1]
        self._http = httpx2.Client(base_url=self.url, trust_env=False, timeout=60)

    def request(self, key, method, path, headers=(), **options):
        authorization = {"Authorization": f"Bearer {key}"} if key else {}
        return self._http.request(method, path, headers=authorization | dict(headers), **options)

    def get(self, key, path, **options):
        return self.request(key, "GET", path, **options)

    def post(self, key, path, **options):
        return self.request(key, "POST", path, **options)

    def stop(self):
        self._http.close()
        self.process.terminate()
        if not self.process.stderr.closed:
            self.said += self.process.communicate(timeout=60)[1]


@pytest.fixture
def served(ws):
    with ExitStack() as stack:

        def start(*args, **options):
            server = Served(*args, **options)
            stack.callback(server.stop)
            return server

        yield start


@pytest.fixture
def key(ws):
    return ws.keys.add("tester")
