"""Retries, redirects, proxies, certificates and the messages of failures."""

import gzip
import socket
import socketserver
import ssl
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
import trustme

from livectx import network
from livectx.errors import UsageError
from tests.browser import free_port
from tests.servers import Reply

NOW = {"Retry-After": "0"}


@pytest.mark.parametrize(
    ("status", "requests"), [(429, 3), (502, 3), (503, 3), (504, 3), (500, 1), (404, 1)]
)
def test_which_statuses_are_retried_and_paid_for(call, api, status, requests):
    api.answer(Reply(status=status, headers=NOW))
    result = call(price_per_call=0.1)
    assert result.status == status
    assert result.requests == len(api.seen) == requests
    assert result.cost == pytest.approx(0.1 * requests)


@pytest.mark.parametrize("after", ["3600", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_retry_after_beyond_the_timeout_fails_at_once(call, api, after):
    api.answer(Reply(status=429, headers={"Retry-After": after}))
    result = call(timeout_seconds=600)
    assert result.status == 429
    assert result.requests == 1


def test_a_429_waits_one_second_and_then_three(call, api):
    times = []
    api.answer(lambda _: times.append(time.monotonic()) or Reply(status=429))
    call(timeout_seconds=60)
    assert times[1] - times[0] >= 1
    assert times[2] - times[1] >= 3


def test_calls_that_wait_on_a_slow_api_hold_up_no_other(call, api, serve):
    arrived, released = threading.Semaphore(0), threading.Event()
    slow = serve(lambda _: arrived.release() or [released.wait(120)])
    with ThreadPoolExecutor(205) as pool:
        try:
            for _ in range(205):
                pool.submit(call, url=slow.url, timeout_seconds=120)
            assert all(arrived.acquire(timeout=60) for _ in range(205))
            assert call().ok
        finally:
            released.set()


def test_a_request_that_timed_out_unsent_is_not_counted(call):
    with socket.create_server(("127.0.0.1", 0)) as silent:  # it never answers the TLS handshake
        url = f"https://127.0.0.1:{silent.getsockname()[1]}/"
        result = call(url=url, method="POST", timeout_seconds=0.5, price_per_call=1)
    assert "Timed out" in result.error
    assert "may have" not in result.error
    assert result.cost == result.requests == 0


@pytest.mark.parametrize("reply", [Reply("[1", headers={"Content-Length": "90"}), Reply("", 504)])
def test_a_post_without_a_clear_answer_may_have_been_carried_out(call, api, reply):
    api.answer(reply)
    assert "may have been carried out" in call(method="POST").error


def test_an_error_page_is_quoted_by_its_words(call, api):
    page = f"<!DOCTYPE html><style>{'p {} ' * 500}</style><h1>Down for maintenance</h1>"
    api.answer(Reply(page, 500, "text/html"))
    assert "Error: Down for maintenance\n" in call().error


def test_a_cut_transfer_of_a_get_is_retried(call, api):
    api.answer(Reply("[1", headers={"Content-Length": "90"}), [1])
    assert call().text == "[1]"


def test_failures_say_what_to_try(call, api, monkeypatch):
    assert (
        "refused the connection"
        in call(url=f"http://127.0.0.1:{free_port()}/", method="POST").error
    )
    assert "plain HTTP" in call(url=api.url.replace("http", "https")).error
    assert "not valid" in call(url="http://127.0.0.1:port/").error
    assert "livectx secret set NOPE" in call(url="BASE/?k=${NOPE}").error
    api.answer(Reply("no", 401))
    assert "Check the key" in call().error
    api.answer(Reply(delay=2))
    assert "timeout_seconds" in call(timeout_seconds=0.2).error

    def unknown(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "unknown")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    assert "Unknown host: nowhere.localhost" in call(url="http://nowhere.localhost/").error


def redirect(to, status=302, **headers):
    return Reply(status=status, headers={"Location": to} | headers)


def test_five_redirects_are_followed_and_no_more(call, api):
    api.answer(*[redirect("/next")] * 5, [1])
    assert call().text == "[1]"
    api.answer(redirect("/next"))
    assert "more than 5" in call().error


@pytest.mark.parametrize(("status", "method", "body"), [(303, "GET", b""), (307, "POST", b"[1]")])
def test_a_redirect_within_the_origin_keeps_the_headers(call, api, status, method, body):
    api.answer(redirect("/new", status), {})
    assert call(method="POST", body="[1]", headers={"X-Team": "blue"}).ok
    last = api.seen[-1]
    assert last.path == "/new"
    assert last.method == method
    assert last.body == body
    assert last.headers["X-Team"] == "blue"


@pytest.mark.parametrize(("to", "status"), [("/v2", 301), ("/s/", 302), ("OTHER/v2", 308)])
def test_a_post_is_not_sent_on_without_its_body(call, api, serve, to, status):
    other = serve()
    to = to.replace("OTHER", other.url)
    api.answer(redirect(to, status), {})
    assert to in call(method="POST", body="[1]").error
    assert len(api.seen + other.seen) == 1


@pytest.mark.parametrize("read_as", ["auto", "html"])
def test_a_redirect_to_a_sign_in_page_fails(call, api, read_as):
    api.answer(redirect("/users/sign_in?next=/s"), Reply("<html><h1>Welcome back</h1>"))
    assert "Welcome back" in call(read_as=read_as).error


def test_a_redirect_to_another_origin_carries_nothing_even_on_its_way_back(call, api, serve):
    other = serve(redirect(f"{api.url}/back", 307))
    api.answer(redirect(other.url, 307), {})
    assert call(headers={"X-Team": "blue"}, auth={"type": "basic", "user": "u"}).ok
    for request in (other.seen[0], api.seen[-1]):
        assert "X-Team" not in request.headers
        assert "Authorization" not in request.headers


def test_a_secret_in_a_redirect_goes_to_no_other_origin(call, api, serve):
    other = serve()
    api.answer(lambda request: redirect(other.url + request.target))
    assert "secret" in call(url="BASE/s?api_key=fake-key-1234").error
    assert not other.seen


def test_a_public_api_cannot_redirect_to_a_private_address(call, api, serve, monkeypatch):
    inside = serve()
    api.answer(redirect(f"http://localhost:{inside.port}/"))
    assert call().ok
    real = network.is_private
    monkeypatch.setattr(network, "is_private", lambda host: host != "127.0.0.1" and real(host))
    assert "private" in call().error
    assert len(inside.seen) == 1


@pytest.mark.parametrize(
    "host",
    ["10.1.2.3", "169.254.0.9", "100.64.0.1", "::1", "::ffff:10.0.0.1", "2130706433", "wiki"],
)
def test_private_addresses(host):
    assert network.is_private(host)


def test_a_redirect_to_a_file_is_refused(call, api):
    api.answer(redirect("file:///nothing"))
    assert "not an http" in call().error


def test_no_cookie_outlives_its_call(call, api):
    api.answer(
        redirect("/in", **{"Set-Cookie": "visit=1"}), Reply(headers={"Set-Cookie": "other=2"})
    )
    first, _ = call(), call()
    assert [request.headers["Cookie"] for request in api.seen] == [None, "visit=1", None]
    assert "set-cookie" not in first.response.headers


def test_a_proxy_is_used_unless_the_host_is_excepted(call, serve, monkeypatch):
    proxy = serve({"via": "proxy"})
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", ".inside.invalid, 10.0.0.0/8")
    assert call(url="http://api.invalid/s").text == '{"via":"proxy"}'
    assert proxy.seen[0].target == "http://api.invalid/s"
    hosts = ("a.inside.invalid", "10.2.3.4", "localhost", "[::1]")
    assert [network.proxy_for(f"http://{host}/") for host in hosts] == [None] * 4


class Socks(socketserver.StreamRequestHandler):
    """A SOCKS5 proxy that connects nowhere, and answers with the name that it was asked for."""

    def handle(self):
        self.rfile.read(3)
        self.wfile.write(b"\x05\x00")
        length = self.rfile.read(5)[-1]
        host = self.rfile.read(length + 2)[:-2]
        if host == b"broken.invalid":
            return
        self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
        while self.rfile.readline().strip():
            pass
        self.wfile.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n" + host)


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
def test_a_socks_proxy_is_used(call, monkeypatch, scheme):
    for name in ("http_proxy", "no_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    with socketserver.TCPServer(("127.0.0.1", 0), Socks) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{proxy.server_address[1]}")
        reached = call(url="http://api.invalid/s")
        broken = call(url="http://broken.invalid/s")
        proxy.shutdown()
    assert reached.text == "api.invalid"
    assert "proxy would not connect" in broken.error
    assert broken.requests == 0


def test_a_ca_file_adds_trust(ws, call, serve, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    server = serve([1], tls=tls)
    refused = call(url=server.url)
    assert "CA file in Settings" in refused.error
    assert refused.requests == 0
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    ws.trust(str(tmp_path / "ca.pem"))
    assert call(url=server.url).text == "[1]"
    assert "not trusted" in call(url=f"https://localhost:{server.port}").error
    (tmp_path / "other.pem").write_text("words")
    with pytest.raises(UsageError, match="no certificate"):
        ws.trust(str(tmp_path / "other.pem"))


def test_compression(call, api):
    api.answer(Reply(gzip.compress(b"[1]"), headers={"Content-Encoding": "gzip"}))
    assert call(headers={"Accept-Encoding": "br", "Content-Length": "9"}).text == "[1]"
    assert api.seen[0].headers["Accept-Encoding"] == "gzip, deflate"
    api.answer(
        Reply(gzip.compress(gzip.compress(b"[1]")), headers={"Content-Encoding": "gzip, gzip"})
    )
    assert "compressed" in call().error


def test_a_declared_size_over_the_limit_is_refused_unread(call, api):
    api.answer(Reply("[", headers={"Content-Length": "33000000"}))
    assert "32 MB" in call().error


@pytest.mark.parametrize(("encoding", "bits"), [("gzip", 31), ("deflate", 15), ("deflate", -15)])
def test_a_compressed_body_must_be_whole(call, api, encoding, bits):
    text = " ".join(map(str, range(60_000)))
    packed = zlib.compress(text.encode(), wbits=bits)
    api.answer(
        *(
            Reply(body, headers={"Content-Encoding": encoding})
            for body in (packed + b"\r\n", packed[:-300])
        )
    )
    assert call(max_tokens=0).text == text
    assert "cut short" in call().error


def test_every_gzip_member_is_read(call, api):
    api.answer(
        Reply(gzip.compress(b"one ") + gzip.compress(b"two"), headers={"Content-Encoding": "gzip"})
    )
    assert call().text == "one two"


@pytest.mark.parametrize(("after", "cap"), [("Fri, 31 Dec 99999 23:59:59 GMT", 0), ("0", 1)])
def test_the_apis_error_stands_when_there_can_be_no_retry(call, api, after, cap):
    api.answer(Reply("busy", 503, headers={"Retry-After": after}))
    result = call(max_calls_per_day=cap)
    assert result.outcome == "failed"
    assert result.status == 503
    assert result.requests == 1


@pytest.mark.parametrize(
    ("kind", "body", "sent"),
    [
        ("application/x-www-form-urlencoded", "q={q}", b"q=%BC%AD%BF%EF"),
        ("text/xml", "<q>{q}</q>", "<q>서울</q>".encode("euc-kr")),
    ],
)
def test_a_body_is_sent_in_its_declared_charset(call, api, kind, body, sent):
    keys = {"method": "POST", "body": body, "headers": {"Content-Type": f"{kind}; charset=EUC-KR"}}
    assert call({"q": "서울"}, **keys).ok
    assert call({"q": "😀"}, **keys).error.startswith("q holds a character")
    assert [request.body for request in api.seen] == [sent]


def test_no_body_is_sent_for_a_declared_charset_alone(call, api):
    call(method="POST", headers={"Content-Type": "text/xml; charset=utf-16"})
    assert api.seen[0].body == b""
