"""curl's options: those that shape the request, those that do not, and those that are refused."""

import re
from collections.abc import Iterator

from livectx.exchange.offer import Unsupported

# A name that ends in = takes a value.
_USED = """
    aws-sigv4=
    cookie= data= data-ascii= data-binary= data-raw= data-urlencode= get globoff header= json=
    max-time= oauth2-bearer= range= referer= request= url= url-query= user= user-agent=
"""
# These change how curl connects or what it prints, and not what it asks for.
_IGNORED = """
    alpn basic buffer ca-native clobber compressed connect-timeout= cookie-jar= create-dirs disable
    dump-header= etag-save= expect100-timeout= fail fail-early fail-with-body follow http1.0 http1.1
    http2 http3 include ipv4 ipv6 junk-session-cookies keepalive keepalive-time= limit-rate=
    location location-trusted max-filesize= max-redirs= noproxy= out-null output= output-dir=
    post301 post302 post303 progress-bar progress-meter proto= proto-redir= raw remote-header-name
    remote-name remote-time retry= retry-all-errors retry-connrefused retry-delay= retry-max-time=
    sessionid show-error show-headers silent speed-limit= speed-time= ssl ssl-no-revoke ssl-reqd
    ssl-revoke-best-effort stderr= styled-output tcp-fastopen tcp-nodelay tlsv1 tlsv1.0 tlsv1.1
    tlsv1.2 tlsv1.3 tr-encoding trace= trace-ascii= trace-time verbose write-out= path-as-is
"""
_REFUSED = {
    "insecure proxy-insecure": (
        "certificates are always checked. Add your CA file in Settings, and remove the option"
    ),
    "cacert= capath=": (
        "an import reads no file. Add the CA file in Settings, and remove the option"
    ),
    "form= form-string=": "a context cannot send a multipart form or upload a file",
    "upload-file=": "a context cannot upload a file",
    "head": "a context sends GET or POST, not HEAD",
    "config= netrc netrc-file= netrc-optional etag-compare=": (
        "an import reads no file. Paste what the file holds"
    ),
    "cert= cert-type= key= key-type= pass=": "a context cannot use a client certificate",
    "anyauth digest negotiate ntlm": "a context has no such sign-in",
    "proxy= proxy-user= proxy-header= proxytunnel preproxy= socks4= socks5= socks5-hostname=": (
        "the proxy comes from HTTPS_PROXY in the environment. Remove the option"
    ),
    "resolve= connect-to= unix-socket= abstract-unix-socket= interface= request-target= "
    "http2-prior-knowledge": "a context connects to its URL in the usual way",
    "next parallel": "a context is one request. Import each by itself",
    "time-cond= continue-at=": "a context fetches the whole response each time. Remove the option",
}
_TYPOGRAPHIC_DASH = re.compile(r"^[-–—]*[–—]-*(?=(?P<long>\w\w)?)")
_SHORT = dict(
    pair.split("=")
    for pair in """
    A=user-agent b=cookie C=continue-at c=cookie-jar D=dump-header d=data E=cert e=referer F=form
    f=fail G=get g=globoff H=header I=head i=include J=remote-header-name j=junk-session-cookies
    K=config k=insecure L=location m=max-time N=buffer n=netrc O=remote-name o=output p=proxytunnel
    q=disable R=remote-time r=range S=show-error s=silent T=upload-file U=proxy-user u=user
    v=verbose w=write-out X=request x=proxy Y=speed-limit y=speed-time Z=parallel z=time-cond
    0=http1.0 1=tlsv1 4=ipv4 6=ipv6 #=progress-bar :=next
    """.split()
)
_TAKES_VALUE = {
    name.rstrip("="): name.endswith("=") for name in " ".join([_USED, _IGNORED, *_REFUSED]).split()
}
_WHY = {name.rstrip("="): why for names, why in _REFUSED.items() for name in names.split()}


def read_options(words: list[str]) -> list[tuple[str, str]]:
    """Each option's long name and value, in order. A bare word is a `url`."""
    options = []
    problems = []
    for written, name, value in _split(iter(words)):
        if name in _WHY:
            problems.append(f"{written} is not supported: {_WHY[name]}.")
        options.append((name, value))
    if problems:
        raise Unsupported(" ".join(dict.fromkeys(problems)))
    return options


def _split(words: Iterator[str]) -> Iterator[tuple[str, str, str]]:
    """Each option as it was written, its long name, and its value."""
    for word in words:
        word = _TYPOGRAPHIC_DASH.sub(lambda dash: "--" if dash["long"] else "-", word)
        if word == "--":
            yield from (("", "url", rest) for rest in words)
        elif word.startswith("--"):
            written, equals, value = word.partition("=")
            name = _long(written)
            if _TAKES_VALUE.get(name) and not equals:
                value = _value(written, words)
            yield written, name, value
        elif word.startswith("-"):
            for end, letter in enumerate(word[1:], 2):
                if letter not in _SHORT:
                    raise Unsupported(f"The option -{letter} is not supported.")
                name = _SHORT[letter]
                written = f"-{letter} (--{name})"
                if _TAKES_VALUE[name]:
                    yield written, name, word[end:] or _value(f"-{letter}", words)
                    break
                yield written, name, ""
        else:
            yield "", "url", word


def _long(written: str) -> str:
    """curl takes any unambiguous start of a name, and `--no-` before a switch."""
    name = written[2:]
    if name in _TAKES_VALUE or _TAKES_VALUE.get(name.removeprefix("no-")) is False:
        return name
    matches = [known for known in _TAKES_VALUE if known.startswith(name)]
    if len(matches) == 1:
        return matches[0]
    raise Unsupported(f"The option {written.split()[0][:40]} is not supported.")


def _value(written: str, words: Iterator[str]) -> str:
    value = next(words, None)
    if value is None:
        raise Unsupported(
            f"{written} needs a value after it. Check that all of the command was copied."
        )
    return value
