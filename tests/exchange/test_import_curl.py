"""curl commands. The right request is the one that real curl sends."""

import base64
import os
import shlex
import shutil
import subprocess
from urllib.parse import parse_qsl, unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from livectx.definition import dumps, inputs, secret_names
from livectx.definition.template import parse
from livectx.errors import UsageError
from livectx.exchange.curl import read_curl
from tests.conftest import need
from tests.servers import Reply

KEY = "k3y-0123456789abcdef"
SAME_AS_CURL = [
    *r"""
curl URL
curl -sSL --compressed -o /dev/null -w '%{http_code}' --retry 2 --url URL/a?b=1
curl 'URL/s?q=a%20b&r=x+y&e=&f#fragment'
curl URL --json '{"n":2}'
curl URL --json '{"n":' --json '2}' -H 'Accept: text/plain'
curl -G URL/s --data-urlencode 'q=a&b'
curl -G 'URL/s?x=1' -d y=2 --data-urlencode 'z=서울 {city}'
curl -G -X POST URL -d a=1
curl URL -d a=1 -d b=2
curl URL --data-urlencode 'a b' --data-urlencode '=c&d' --data-urlencode 'e=f=g@h'
curl URL --url-query 'a=b c' --url-query '+d=%20' -d x=1
curl URL -d ''
curl URL -X POST
curl -XGET URL -H'Content-Type: application/json' -d'{"size":1}'
curl URL -u demo:x:y
curl URL --user sk_test_0123456789abcdef:
curl URL -u 0123456789abcdef0123:X
curl URL -u a:b -H 'Authorization: Token 0123456789abcdef'
curl http://demo:p%40ss@HOST/s
curl HOST/no-scheme
curl URL --oauth2-bearer abc.def.ghi -A 'Agent/1.0 (x; y)' -e 'http://ref.example/;auto' -r 0-99
curl URL -b 'a=1; session=0123456789abcdef' -H 'X-Empty;'
curl URL -H 'X-Colon: a:b' -H 'X-Tight:1' -H 'mode: fast'
curl URL --data-raw $'it\'s\nok'
curl URL --data-raw $'\xec\x84\x9c\101\t\\n\u0021'
curl URL --data-raw '@not-a-file'
curl URL -d '{"query":"{me{name}}"}'
curl URL -d '{"api_key": "0123456789abcdef", "q": "a b & c"}'
curl URL -H 'content-type: application/json' -d '{"t":"${HOME} $x {{y}} {z?} \\{w} a\nb"}'
curl URL -H 'content-type: application/json' -d '{"big":12345678901234567890}'
curl URL -H "Content-Type: application/json" -d "{\"a\":\"\$5 \\\\ \`x\`\"}"
curl URL -H "Content-Type: application/json" -d "{\"password\":\"p\\\"ss word\"}"
curl URL -H 'Content-Type: text/xml' --data-binary '<a><token>0123456789abcdef</token> &amp; </a>'
curl URL -d 'it'\''s' -H X-A:\ b -H 'X-T: {x} $Y'
curl URL -d 'user=a%40b.c&password=p%26ss+w0rd'
curl 'URL/s?api_key=ab%2Bcd%2F0123456789%3D&q=1'
curl 'URL/s?page\[size\]=2&f=\{a\}'
curl -g 'URL/s?page[size]=2&fields=me{id,name}&f={a}'
""".split("\n")[1:-1],
    "curl URL \\\n  -H 'A: b' \\\n  -d '{\n  \"a\": 1\n}'",
    'curl URL --data-binary @- <<\'EOF\'\n{"a": "$x",\n "b": "it\'s"}\nEOF',
    'N=3\ncurl URL -H "Content-Type: application/json" -d @- <<EOF\n'
    '{"a": $N,\n "b": "\\"x\\""}\nEOF',
    f'export API_KEY={KEY}\nCITY="New York"\ncurl URL/"$API_KEY" -d "c=$CITY"',
    "curl URL # a comment\n",
    "LANG=C curl URL",
    "curl URL >/dev/null 2>&1",
]


def imported(ws, text):
    offer = ws.exchange.read(text)
    assert [item.reason for item in offer.items] == [""]
    return ws.exchange.add(offer.contexts, overwrite=True)[0]


def sent(ws, api, text, arguments=None):
    result = ws.call(imported(ws, text.replace("URL", api.url)), arguments)
    assert result.ok, result.error
    return api.seen[-1]


def essence(request, command):
    own = ["accept-encoding", "content-length", "connection"] + ["user-agent"] * (
        " -A " not in command
    )
    headers = {
        name.lower(): value for name, value in request.headers.items() if name.lower() not in own
    }
    body = parse_qsl(request.body.decode()) if b"password=" in request.body else request.body
    return request.method, unquote(request.path), request.query, headers, body


@pytest.mark.parametrize("command", SAME_AS_CURL)
def test_the_request_is_the_one_that_curl_sends(ws, api, command):
    need(shutil.which("curl") and shutil.which("bash"), "curl or bash is not installed")
    command = command.replace("URL", api.url).replace("HOST", f"127.0.0.1:{api.port}")
    subprocess.run(
        ["bash", "-c", command], env={"PATH": os.environ["PATH"]}, capture_output=True, check=True
    )
    sent(ws, api, command)
    theirs, ours = api.seen
    assert essence(ours, command) == essence(theirs, command)


@pytest.mark.parametrize(
    "text",
    [
        '$ curl URL/s?a=1 \\\n> -H \'X-A: b c\' \\\n> -d \'{"n":2}\'\n{"output": "isn\'t read"}',
        "curl URL/s?a=1 \\  \r\n\t-H 'X-A: b c' \\\r\n\r\n\t-d '{\"n\":2}'\r\n",
        "\ufeffcurl URL/s?a=1 \\ -H 'X-A: b c' \\ -d '{\"n\":2}'",
        "curl URL/s?a=1\n  -H 'X-A: b c'\n  -d '{\"n\":2}'",
        "Try it:\n```bash\n# Don't forget\n"
        "% curl URL/s?a=1 -H 'X-A: b c' -d '{\"n\":2}'\n```\nThat's all.",
        "`curl URL/s?a=1 -H 'X-A: b c' -d '{\"n\":2}'`",
        "me@box:~/x$ /usr/bin/curl --url=URL/s?a=1 --header='X-A: b c' --data-r '{\"n\":2}';",
        "# curl URL/s?a=1 -H 'X-A: b c' -d '{\"n\":2}'",
        'curl\u00a0URL/s?a=1 –H “X-A: b c” —data ‘{"n":2}’',
        'curl ^"URL/s?a=1^" ^\r\n  -H ^"X-A: b c^" ^\r\n  --data-raw ^"^{^\\^"n^\\^":2^}^"',
        'curl URL/s?a=1 -H "X-A: b c" --data-raw ^"^{^\\^"n^\\^":2^}^"',
        'curl "URL/s?a=1" ^\n -H "X-A: b c" ^\n --data-raw "^{^\\^"n^\\^":2^}"',
        'C:\\Users\\me>curl.exe "URL/s?a=1" -H "X-A: b c" -d "{\\"n\\":2}"',
        'curl "URL/s?a=1" -H "X-A: b c" -d "{""n"":2}"',
        "curl URL/s?a=1 ^\n -H 'X-A: b c' ^\n -d '{\"n\":2}'",
        "curl URL/s?a=1 `\n -H 'X-A: b c' `\n -d '{\"n\":2}'",
        'PS C:\\> curl.exe "URL/s?a=1" `\r\n>> -H "X-A: b c" `\r\n>> -d "{`"n`":2}"',
        "curl.exe URL/s?a=1 -H 'X-A: b c' -d '{\\\"n\\\":2}'",
    ],
)
def test_however_it_was_copied_it_is_the_same_request(ws, api, text):
    seen = sent(ws, api, text)
    assert seen.method == "POST"
    assert seen.target == "/s?a=1"
    assert seen.headers["X-A"] == "b c"
    assert seen.body == b'{"n":2}'


def test_what_a_browser_escapes_for_cmd(ws, api):
    seen = sent(
        ws,
        api,
        'curl ^"URL/s?q=^%^EC^%^84^%^9C^&r=%C3%A9t%C3%A9^" ^\n --data-raw ^"a^\n\nb ^^ ^| 100^%^"',
    )
    assert seen.query == [("q", "서"), ("r", "été")]
    assert seen.body == b"a\nb ^ | 100%"


def test_an_emoji_as_a_browser_writes_it_and_an_unquoted_query(ws, api):
    seen = sent(ws, api, r"curl URL/s?a=1&b=2 --data-raw $'\ud83d\ude00'")
    assert seen.target == "/s?a=1&b=2"
    assert seen.body.decode() == "😀"


@pytest.mark.parametrize(
    "option",
    [
        "-u demo:KEY",
        "-u KEY:X",
        "-H 'Authorization: Bearer KEY'",
        "-H 'x-api-key: KEY'",
        "-b 'sid=KEY'",
        "-G -d access_token=KEY",
        "-d client_secret=KEY",
        """-d '{"token": "KEY"}'""",
        """--json '{"auth": {"apiKey": "KEY"}}'""",
    ],
)
def test_a_key_moves_to_the_secret_store(ws, home, option):
    context = imported(ws, f"curl https://api.example.com/v1/items {option.replace('KEY', KEY)}")
    assert context.name == "Example items"
    assert KEY not in dumps(context)
    assert [
        path.name
        for path in home.rglob("*")
        if path.is_file() and KEY.encode() in path.read_bytes()
    ] == ["secrets.toml"]


def test_basic_auth_keeps_the_colons_of_its_password(ws, api):
    assert (
        sent(ws, api, "curl URL -u demo:x:y").headers["Authorization"][6:]
        == base64.b64encode(b"demo:x:y").decode()
    )
    assert ws.secrets.get("PASSWORD") == "x:y"


@pytest.mark.parametrize(
    ("option", "name"),
    [
        ('-H "Authorization: Bearer $TOKEN"', "TOKEN"),
        ('-H "Authorization: Bearer ${apiToken}"', "API_TOKEN"),
        ('-H "Authorization: Bearer %ACCESS_TOKEN%"', "ACCESS_TOKEN"),
        ('-H "Authorization: Bearer $env:TOKEN"', "TOKEN"),
        ("-H 'Authorization: Bearer $TOKEN'", "TOKEN"),
        ("-H 'Authorization: Bearer <your token>'", "AUTHORIZATION"),
        ("-H 'Authorization: Bearer {{token}}'", "AUTHORIZATION"),
        ("-H 'Authorization: Bearer YOUR_API_KEY'", "AUTHORIZATION"),
    ],
)
def test_a_shell_variable_or_a_placeholder_is_a_secret_still_to_be_entered(
    ws, api, monkeypatch, option, name
):
    monkeypatch.setenv(name, "from-the-environment")
    context = imported(ws, f"curl {api.url} {option}")
    assert context.headers == {"Authorization": f"Bearer ${{{name}}}"}
    assert f"{name} is not set" in ws.call(context).error
    ws.secrets.set(name, KEY)
    assert ws.call(context).ok
    assert api.seen[0].headers["Authorization"] == f"Bearer {KEY}"


def test_a_copied_accept_encoding_does_not_garble_the_response(ws, serve):
    def compressing(request):
        return (
            Reply(b"\x1b", headers={"Content-Encoding": "br"})
            if "br" in request.headers["Accept-Encoding"]
            else [1]
        )

    context = imported(
        ws, f"curl {serve(compressing).url} -H 'Accept-Encoding: br, zstd' --compressed"
    )
    assert ws.call(context).text == "[1]"


def test_braces_in_the_url_are_variables(ws, api):
    text = "curl 'URL/users/{id}/{{org-id}}/<tab>?q={city name}&appid={API key}&g={me{name}}'"
    context = imported(ws, text.replace("URL", api.url))
    assert [item.name for item in inputs(context)] == ["id", "org_id", "tab", "city_name"]
    assert secret_names(context) == ["API_KEY"]
    ws.secrets.set("API_KEY", KEY)
    ws.call(context, {"id": "a/b", "org_id": 2, "tab": "t", "city_name": "x y"})
    assert api.seen[0].target == f"/users/a%2Fb/2/t?q=x%20y&appid={KEY}&g=%7Bme%7Bname%7D%7D"


@pytest.mark.parametrize(
    ("option", "named"),
    [
        *[(f"-X {method}", f"-X {method}") for method in ("DELETE", "PUT", "PATCH")],
        *[
            (option, option.split()[0])
            for option in ("-F a=b", "-k", "--insecure", "-T f", "-I", "--digest", "-K f")
        ],
        *[
            (option, option.split()[0])
            for option in ("--cert c.pem", "-x p:1", "--resolve a:1:b", "--frobnicate")
        ],
        ("-sSkL", "-k"),
        ("-d @FILE", "-d @"),
        ("--data-binary @FILE", "--data-binary @"),
        ("--data-urlencode q@FILE", "--data-urlencode @"),
        ("--json @-", "--json @-"),
        ("-H @FILE", "-H @"),
        ("-b FILE", "-b"),
        ('-d "$(touch FILE)"', "$("),
        ("-d `touch FILE` -s", "$("),
        (r"-d $'\xff'", "not UTF-8"),
    ],
)
def test_what_a_context_cannot_do_is_named(tmp_path, option, named):
    (item,) = read_curl(
        f"curl https://example.com {option.replace('FILE', str(tmp_path / 'f'))}"
    ).items
    assert item.context is None
    assert named in item.reason
    assert "not supported" in item.reason
    assert not (tmp_path / "f").exists()


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("curl -s", "no URL"),
        (f"curl https://example.com -H Authorization: Bearer {KEY}", "lacks its quotes"),
        (f"curl https://example.com -H 'X-Key: {KEY}", "never closed"),
        ("curl https://example.com -H", "needs a value"),
        ("curl ftp://example.com/f", "ftp://"),
        ("curl '{{baseUrl}}/users'", "does not start with an address"),
        ("curl 'https://example.com/[1-3]'", "several requests"),
    ],
)
def test_a_broken_command_says_why_and_repeats_no_key(text, reason):
    (item,) = read_curl(text).items
    assert reason in item.reason
    assert KEY not in item.reason


def test_several_commands_and_what_is_said_of_them():
    text = (
        "curl https://a.example/x ;\ncurl -X PUT https://a.example/x ;\n"
        "curl -m 5 https://a.example/x | jq ."
    )
    first, second, third = read_curl(text).items
    assert first.name == "A"
    assert second.context is None
    assert third.name == "A 2"
    assert third.context.timeout_seconds == 5
    assert "| was left out" in third.notices[0]
    assert (
        "is a key"
        in read_curl("curl https://a.example/v6/0123456789abcdef01234567/USD").items[0].notices[0]
    )


@settings(max_examples=150)
@given(
    st.text(
        st.sampled_from("{}$\\\"'`^%?: \nabA서") | st.characters(exclude_categories=["Cc", "Cs"]),
        max_size=25,
    )
)
def test_any_quoted_body_is_kept_as_it_is(body):
    (item,) = read_curl(
        f"curl https://a.example -H 'Content-Type: text/plain' --data-raw {shlex.quote(body)}"
    ).items
    assert parse(item.context.body).skeleton == body
    assert parse(item.context.body).holes == ()


@settings(max_examples=300)
@given(
    st.lists(
        st.sampled_from(
            [*"'\"\\^`$ \n{}%&|<>#;@=:", "-d", "-H", "-u", "-m", "<<E", "$'", "a", "curl", "\\x"]
        )
    )
)
def test_any_text_gives_a_context_or_a_reason(pieces):
    try:
        items = read_curl("curl https://a.example/" + "".join(pieces)).items
    except UsageError:
        return
    assert all(bool(item.context) != bool(item.reason) for item in items)


def test_json_that_curl_labels_a_form_is_still_escaped_as_json(call, api):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    call({"q": 'a "b" & c'}, method="POST", headers=form, body='{"q": "{q}"}')
    assert api.seen[0].json == {"q": 'a "b" & c'}


def test_a_key_in_the_place_of_the_user_is_lifted_from_a_url(ws, api):
    context = imported(ws, f"curl http://{KEY}:X@127.0.0.1:{api.port}/")
    assert KEY not in dumps(context)
    ws.call(context)
    assert base64.b64decode(api.seen[0].headers["Authorization"][6:]).decode() == f"{KEY}:X"
