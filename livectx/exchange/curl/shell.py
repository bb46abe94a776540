"""The words of each curl command in a text, as a POSIX shell, cmd or PowerShell would split them. Nothing is run."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from livectx.definition.keys import is_credential
from livectx.exchange.names import secret_name
from livectx.exchange.offer import Unsupported

VARIABLE = re.compile("\x00(\\w+)\x01")
"""How a shell variable stands in a word."""

_PROMPT = (
    r"(?:[$%>#❯➜λ]|PS[^>\n]{0,200}>|[A-Za-z]:\\[^>\n]{0,200}>|\[?[\w.-]{1,40}@[^\n$#%]{1,200}[$#%])"
)
_LEAD = rf"(?:^|(?<=[;&|]))[^\S\n]*+(?:{_PROMPT}[^\S\n]*+)?"
_CURL = r"(?:(?:sudo|time|&)[ ]+)?`?(?:/[\w/]+/)?(?i:curl(?:\.exe)?)(?=\s|[\\^`]\n|\Z)"
_START = re.compile(
    rf"{_LEAD}(?:(?P<curl>{_CURL})|(?:export[ ]+)?(?=[A-Za-z_]\w*+=\S))", re.MULTILINE
)
_ANY_CURL = re.compile(rf"(?:^(?:[A-Za-z_]\w*+=\S++[ ]++)++|{_LEAD}){_CURL}", re.MULTILINE)

# Between words: spaces, a continued line, a comment, a redirection, and a line of options whose backslash was lost.
_GAP = re.compile(
    r"(?:[^\S\n]|[\u200b\ufeff]|[\\`][^\S\n]*+\n(?:[^\S\n]*+\n(?=\s*+-))*+(?:>>? )?|\\(?=\s|\Z)|#.*|`#[^`\n]*`"
    r"|\n\s*+(?=--?[A-Za-z])|[0-9&]?>>?(?:&[0-9]|[^\S\n]*+[^\s;|&]+))*+"
)
_END = re.compile(r"\n|\Z|\||&&|&(?=\s|\Z)|;(?=\s|\Z|curl)|`+[^\S\n]*+(?:\Z|\n)")
_HEREDOC = re.compile(r"""<<-?[ ]*(['"]?)(\w+)\1""")
_BARE = r"(?P<bare>[^\s'\"‘“\\$`;&|]++|[$;&‘“\\])"
_CURLY = r"""‘(?P<curly>[^’']*+)[’']|“(?P<curly2>[^”"]*+)[”"]"""
_POSIX = re.compile(
    r"""'(?P<single>[^']*+)'|\$'(?P<ansi>(?:[^'\\]|\\.)*+)'|\$?"(?P<double>(?:[^"\\]|\\.)*+)"|\\\n|\\(?P<escaped>.)"""
    rf"|(?P<expansion>\$\w+|\$\{{[^}}]*\}}|\$\(|`)|{_CURLY}|{_BARE}",
    re.DOTALL,
)
_IN_POSIX = re.compile(
    r"""\\\n|\\(?P<escaped>["\\$`])|\$(?P<name>[A-Za-z_]\w*)"""
    r"""|\$\{(?P<braced>[A-Za-z_]\w*)(?::?[-?=](?P<fallback>[^}]*))?\}|(?P<run>\$[({]|`)""",
    re.ASCII,
)
_POWERSHELL = re.compile(
    r"""'(?P<single>(?:[^']|'')*+)'|"(?P<double>(?:[^"`\\]|`.|\\"|\\|"")*+)"|`(?P<escaped>.)"""
    rf"|(?P<expansion>\$(?i:env:)?\w+|\$\{{[^}}]*\}}|\$\()|{_CURLY}|{_BARE}",
    re.DOTALL,
)
_IN_POWERSHELL = re.compile(
    r"""[\\"](?P<escaped>")|`(?P<ticked>.)|\$(?i:env:)?(?P<name>[A-Za-z_]\w*)"""
    r"""|\$[({]\$?(?i:env:)?(?P<braced>[A-Za-z_]\w*)[)}]|(?P<run>\$[({])""",
    re.ASCII | re.DOTALL,
)
_ANSI = re.compile(
    r"\\(?:x([0-9A-Fa-f]{1,2})|([0-7]{1,3})|u([0-9A-Fa-f]{1,4})|U([0-9A-Fa-f]{1,8})|(.))", re.DOTALL
)
_LETTERS = dict(zip("abefnrtv\\'\"?", "\a\b\x1b\f\n\r\t\v\\'\"?", strict=True))
# A percent-encoded URL is full of %XX%, so a name that starts like one needs an underscore to count.
_CMD_VARIABLE = r"%(?P<name>(?![0-9A-Fa-f]{2})[A-Za-z_]\w+|[A-Z]{3,}_[A-Z0-9_]+)%"
_CMD = re.compile(
    rf"\^[ \t]*\n(?P<newline>\n)?|\^(?P<escaped>.)|{_CMD_VARIABLE}|\n\s*+(?=-)|&&|&(?=\s)|.",
    re.DOTALL,
)
_ARGUMENT = re.compile(
    r"""(?P<slashes>\\*+)(?P<quotes>"+)|(?<!\S)'(?P<single>[^']*+)'(?!\S)|\\+|.""", re.DOTALL
)

_UNCLOSED = "A quote in the command is never closed. Check that all of it was copied."
_RUNS = "$(…), `…` and ${…} with operators are not supported: an import runs nothing. Put a value or a $VARIABLE there."


@dataclass
class Command:
    words: list[str] = field(default_factory=list)
    """Those after `curl`, with a `VARIABLE` mark for each shell variable."""
    stdin: str | None = None
    """A here-document."""
    keys: dict[str, str] = field(default_factory=dict)
    """The values that earlier lines gave to variables which hold keys."""
    piped: bool = False
    problem: str = ""


def holds_curl(text: str) -> bool:
    return bool(_ANY_CURL.search(text))


def commands(text: str) -> Iterator[Command]:
    """Whatever stands between the commands, such as prose or their output, is passed over."""
    text = re.sub(r"\r\n?", "\n", text).replace("\x00", "")
    starts = list(_START.finditer(text))
    commented = [start for start in starts if start["curl"] and start[0].lstrip().startswith("#")]
    if len(commented) < sum(bool(start["curl"]) for start in starts):  # else the # is root's prompt
        starts = [start for start in starts if not start[0].lstrip().startswith("#")]
    reader, position = _Reader(text), 0
    for start in starts:
        if start.end() < position:
            continue
        command = Command()
        try:
            position = reader.read(command, start.end(), inline="`" in start[0])
        except Unsupported as error:
            command.problem = str(error)
        if start["curl"] or reader.assign(command):
            command.keys = dict(reader.keys)
            yield command


def _dialect(text: str) -> str:
    unquoted = re.sub(r"(?<=\s)\$?'[^']*+'", "''", text)
    if re.search(r"\\[ \t]*\n", unquoted):
        return "posix"
    if re.search(r"\s`[ \t]*\n|(?i:\$env:)|^PS[^>\n]*>", unquoted):
        return "powershell"
    names = re.findall(_CMD_VARIABLE, unquoted)
    if re.search(r'\s\^"|\^[ \t]*\n|\^\\\^"|"\{""\w|^[A-Za-z]:\\', unquoted) or any(
        map(is_credential, names)
    ):
        return "cmd"
    return "powershell" if re.search(r"""curl\.exe.*\s'\{\s*\\\"""", text) else "posix"


class _Reader:
    def __init__(self, text: str) -> None:
        self._text, self._dialect = text, _dialect(text)
        self._values: dict[str, str] = {}
        self.keys: dict[str, str] = {}

    def assign(self, command: Command) -> bool:
        """Take in a line such as `export TOKEN=abc`. True if a curl command follows on it, which `command` then is."""
        while command.words and (found := re.fullmatch(r"(\w+)=(.*)", command.words[0], re.DOTALL)):
            if not is_credential(found[1]) and not is_credential(found[1], found[2]):
                self._values[found[1]] = found[2]
            elif found[2].strip() and not VARIABLE.search(found[2]):
                self.keys[secret_name(found[1])] = found[2]
            del command.words[0]
        return bool(command.words) and command.words.pop(0) == "curl"

    def read(self, command: Command, position: int, *, inline: bool) -> int:
        """Fill `command` from here on, and give the position of its end. `inline`: it stands in Markdown's ticks."""
        if self._dialect == "cmd":
            return self._read_cmd(command, position)
        text = (
            self._text[: self._text.rfind("`")]
            if inline and "`" in self._text[position:]
            else self._text
        )
        heredoc = None
        while True:
            position = _skip(_GAP, text, position)
            if _END.match(text, position):
                break
            if found := _HEREDOC.match(text, position):
                heredoc, position = found, found.end()
            else:
                word, position = self._word(text, position)
                command.words.append(word)
        command.piped = text.startswith("|", position)
        if heredoc:
            if not (
                lines := re.compile(rf".*\n((?s:.*?))^\s*{heredoc[2]}$", re.MULTILINE).match(
                    text, position
                )
            ):
                raise Unsupported(
                    f"The text after <<{heredoc[2]} has no line {heredoc[2]} to end it."
                )
            command.stdin = (
                lines[1] if heredoc[1] else self._expand(lines[1].replace('\\"', '\\\\"'))
            )
            position = lines.end()
        return position

    def _word(self, text: str, position: int) -> tuple[str, int]:
        is_posix = self._dialect == "posix"
        pieces = []
        while not _END.match(text, position) and not text[position].isspace():
            if not (found := (_POSIX if is_posix else _POWERSHELL).match(text, position)):
                raise Unsupported(_UNCLOSED)
            position, kind = found.end(), found.lastgroup
            readers: dict[str, Callable[[str], str]] = {
                "single": str if is_posix else lambda piece: piece.replace("''", "'"),
                "ansi": _ansi,
                **dict.fromkeys(("double", "curly2", "expansion"), self._expand),
            }
            pieces.append(readers.get(kind, str)(found[kind]) if kind else "")
        word = "".join(pieces)
        # Windows PowerShell hands \" on to a program as a plain quote, so JSON is written for it like that.
        return word if is_posix or re.search(r'(?<!\\)"', word) else re.sub(
            r'\\(\\(?=\\*")|")', r"\1", word
        ), position

    def _expand(self, text: str) -> str:
        def expanded(found: re.Match[str]) -> str:
            parts = found.groupdict()
            if parts["run"]:
                raise Unsupported(_RUNS)
            if name := parts["name"] or parts["braced"]:
                has_fallback = parts.get("fallback") and "?" not in found[0] and not is_credential(name)
                return self._values.get(name, parts["fallback"] if has_fallback else _mark(name))
            if ticked := parts.get("ticked"):
                return _LETTERS.get(ticked, ticked)
            return parts["escaped"] or ""

        return (_IN_POSIX if self._dialect == "posix" else _IN_POWERSHELL).sub(expanded, text)

    def _read_cmd(self, command: Command, position: int) -> int:
        """cmd takes out the carets, and then the program splits what is left."""
        text, pieces, quoted = self._text, [], False
        always_escapes = '^\\^"' in text  # some browsers put carets inside plain quotes too
        while found := _CMD.match(text, position):
            piece = found[0]
            if piece == "\n" or (not quoted and piece in ("|", "&", "&&", ">")):
                command.piped = piece == "|"
                break
            position = found.end()
            if found["name"]:
                piece = _mark(found["name"])
            elif found["escaped"] and quoted and not always_escapes:
                piece, position = "^", found.start() + 1
            elif piece.startswith("^"):
                piece = found["escaped"] or found["newline"] or ""
            quoted ^= found[0] == '"'
            pieces.append(piece)
        command.words = _arguments("".join(pieces))
        return position


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


def _mark(name: str) -> str:
    return f"\x00{secret_name(name)}\x01"


def _arguments(line: str) -> list[str]:
    """The rules of Microsoft's C runtime. Single quotes around a whole word are taken as they were meant."""
    words: list[str] = []
    word: list[str] = []
    quoted, position = False, 0
    while found := _ARGUMENT.match(line, position):
        position = found.end()
        if found["quotes"]:
            half, odd = divmod(len(found["slashes"]), 2)
            word.append("\\" * half + '"' * odd)
            left = len(found["quotes"]) - odd
            while left:
                doubled = quoted and left > 1
                word.append('"' * doubled)
                quoted, left = quoted == doubled, left - 1 - doubled
        elif found["single"] is not None:
            word.append("'" if quoted else found["single"])
            position = found.start() + 1 if quoted else position
        elif quoted or not found[0].isspace():
            word.append(found[0])
        elif word:
            words.append("".join(word))
            word = []
    if quoted:
        raise Unsupported(_UNCLOSED)
    return [*words, "".join(word)] if word else words


def _ansi(text: str) -> str:
    """The inside of `$'…'`, where `\\xNN` is a byte and browsers write an emoji as two `\\uNNNN`."""

    def character(found: re.Match[str]) -> str:
        if found[5]:
            return _LETTERS.get(found[5], found[0])
        code = int(found[2], 8) % 256 if found[2] else int(found[1] or found[3] or found[4], 16)
        return chr(code) if found[3] or found[4] or code < 128 else f"\x00{code:02x}"

    def from_bytes(found: re.Match[str]) -> str:
        return bytes.fromhex(found[0].replace("\x00", "")).decode()

    try:
        decoded = re.sub("(?:\x00[89a-f][0-9a-f])+", from_bytes, _ANSI.sub(character, text))
        decoded = decoded.encode("utf-16", "surrogatepass").decode("utf-16")
    except (ValueError, OverflowError):
        decoded = "\x00"
    if "\x00" in decoded:
        raise Unsupported(
            "The command holds bytes that are not UTF-8 text, which is not supported."
        )
    return decoded
