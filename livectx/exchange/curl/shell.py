"""The words of each curl command in a text, as a POSIX shell, cmd or PowerShell splits them."""

import re
from collections.abc import Iterator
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

# What can stand between two words.
_GAP = re.compile(
    r"(?:[^\S\n]|[\u200b\ufeff]"  # spaces
    r"|[\\`][^\S\n]*+\n(?:[^\S\n]*+\n(?=\s*+-))*+(?:>>? )?|\\(?=\s|\Z)"  # a continued line
    r"|#.*|`#[^`\n]*`"  # a comment
    r"|\n\s*+(?=--?[A-Za-z])"  # a line of options whose backslash was lost
    r"|[0-9&]?>>?(?:&[0-9]|[^\S\n]*+[^\s;|&]+))*+"  # a redirection
)
_END = re.compile(r"\n|\Z|\||&&|&(?=\s|\Z)|;(?=\s|\Z|curl)|`+[^\S\n]*+(?:\Z|\n)")
_HEREDOC = re.compile(r"""<<-?[ ]*(['"]?)(\w+)\1""")
_BARE = r"(?P<bare>[^\s'\"‘“\\$`;&|]++|[$;&‘“\\])"
_CURLY = r"""‘(?P<curly>[^’']*+)[’']|“(?P<curly2>[^”"]*+)[”"]"""
_POSIX = re.compile(
    r"""'(?P<single>[^']*+)'|\$'(?P<ansi>(?:[^'\\]|\\.)*+)'"""
    r"""|\$?"(?P<double>(?:[^"\\]|\\.)*+)"|\\\n|\\(?P<escaped>.)"""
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
# A percent-encoded URL is full of %XX%, so a name that starts like one needs an underscore.
_CMD_VARIABLE = r"%(?P<name>(?![0-9A-Fa-f]{2})[A-Za-z_]\w+|[A-Z]{3,}_[A-Z0-9_]+)%"
_CMD = re.compile(
    rf"\^[ \t]*\n(?P<newline>\n)?|\^(?P<escaped>.)|{_CMD_VARIABLE}|\n\s*+(?=-)|&&|&(?=\s)|.",
    re.DOTALL,
)
_ARGUMENT = re.compile(
    r"""(?P<slashes>\\*+)(?P<quotes>"+)|(?<!\S)'(?P<single>[^']*+)'(?!\S)|\\+|.""", re.DOTALL
)

_UNCLOSED = "A quote in the command is never closed. Check that all of it was copied."
_RUNS = (
    "$(…), `…` and ${…} with operators are not supported: an import runs nothing. "
    "Put a value or a $VARIABLE there."
)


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
    uncommented = [start for start in starts if not start[0].lstrip().startswith("#")]
    if any(start["curl"] for start in uncommented):  # else the # is root's prompt
        starts = uncommented
    reader = _Reader(text)
    position = 0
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
    has_cmd_quoting = re.search(r'\s\^"|\^[ \t]*\n|\^\\\^"|"\{""\w|^[A-Za-z]:\\', unquoted)
    if has_cmd_quoting or any(map(is_credential, names)):
        return "cmd"
    return "powershell" if re.search(r"""curl\.exe.*\s'\{\s*\\\"""", text) else "posix"


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._dialect = _dialect(text)
        self._values: dict[str, str] = {}
        self.keys: dict[str, str] = {}

    def assign(self, command: Command) -> bool:
        """Take in a line such as `export TOKEN=abc`.

        True if a curl command follows on that line. `command` is then that command.
        """
        while command.words and re.match(r"\w+=", command.words[0]):
            name, _, value = command.words.pop(0).partition("=")
            if not (is_credential(name) or is_credential(name, value)):
                self._values[name] = value
            elif value.strip() and not VARIABLE.search(value):
                self.keys[secret_name(name)] = value
        return bool(command.words) and command.words.pop(0) == "curl"

    def read(self, command: Command, position: int, *, inline: bool) -> int:
        """Fill `command` from here on, and give the position of its end.

        An `inline` command stands between Markdown's backticks.
        """
        if self._dialect == "cmd":
            return self._read_cmd(command, position)
        text = self._text
        if inline and "`" in text[position:]:
            text = text[: text.rfind("`")]
        heredoc = None
        position = _skip(_GAP, text, position)
        while not _END.match(text, position):
            redirection = _HEREDOC.match(text, position)
            if redirection:
                heredoc = redirection
                position = redirection.end()
            else:
                word, position = self._word(text, position)
                command.words.append(word)
            position = _skip(_GAP, text, position)
        command.piped = text.startswith("|", position)
        if not heredoc:
            return position
        quote, end = heredoc.groups()
        lines = re.compile(rf".*\n((?s:.*?))^\s*{end}$", re.MULTILINE).match(text, position)
        if not lines:
            raise Unsupported(f"The text after <<{end} has no line {end} to end it.")
        command.stdin = lines[1] if quote else self._expand(lines[1].replace('\\"', '\\\\"'))
        return lines.end()

    def _word(self, text: str, position: int) -> tuple[str, int]:
        is_posix = self._dialect == "posix"
        pattern = _POSIX if is_posix else _POWERSHELL
        pieces = []
        while not _END.match(text, position) and not text[position].isspace():
            found = pattern.match(text, position)
            if not found:
                raise Unsupported(_UNCLOSED)
            position = found.end()
            if found.lastgroup:
                pieces.append(self._unquoted(found.lastgroup, found[found.lastgroup]))
        word = "".join(pieces)
        if not is_posix and not re.search(r'(?<!\\)"', word):
            # Windows PowerShell hands \" on to a program as a plain quote.
            word = re.sub(r'\\(\\(?=\\*")|")', r"\1", word)
        return word, position

    def _unquoted(self, quoting: str, piece: str) -> str:
        if quoting == "single" and self._dialect != "posix":
            return piece.replace("''", "'")
        if quoting == "ansi":
            return _ansi(piece)
        if quoting in ("double", "curly2", "expansion"):
            return self._expand(piece)
        return piece

    def _expand(self, text: str) -> str:
        pattern = _IN_POSIX if self._dialect == "posix" else _IN_POWERSHELL
        return pattern.sub(self._expanded, text)

    def _expanded(self, found: re.Match[str]) -> str:
        parts = found.groupdict("")
        if parts["run"]:
            raise Unsupported(_RUNS)
        name = parts["name"] or parts["braced"]
        if not name:
            ticked = parts.get("ticked", "")
            return _LETTERS.get(ticked, ticked) or parts["escaped"]
        if name in self._values:
            return self._values[name]
        if parts.get("fallback") and "?" not in found[0] and not is_credential(name):
            return parts["fallback"]
        return _mark(name)

    def _read_cmd(self, command: Command, position: int) -> int:
        """cmd takes out the carets, and then the program splits what is left."""
        pieces = []
        quoted = False
        always_escapes = '^\\^"' in self._text  # some browsers put carets inside plain quotes too
        while True:
            found = _CMD.match(self._text, position)
            if not found:
                break
            piece = found[0]
            if piece == "\n" or (not quoted and piece in ("|", "&", "&&", ">")):
                command.piped = piece == "|"
                break
            position = found.end()
            if piece == '"':
                quoted = not quoted
            elif found["name"]:
                piece = _mark(found["name"])
            elif found["escaped"] and quoted and not always_escapes:
                piece = "^"
                position = found.start() + 1
            elif piece.startswith("^"):
                piece = found["escaped"] or found["newline"] or ""
            pieces.append(piece)
        command.words = _arguments("".join(pieces))
        return position


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


def _mark(name: str) -> str:
    return f"\x00{secret_name(name)}\x01"


def _arguments(line: str) -> list[str]:
    """Split as Microsoft's C runtime does, but take single quotes around a word as quotes too."""
    words = []
    word: list[str] = []
    quoted = False
    position = 0
    while position < len(line):
        found = _ARGUMENT.match(line, position)
        assert found is not None  # its last choice is any character
        position = found.end()
        if found["quotes"]:
            text, quoted = _after_quotes(len(found["slashes"]), len(found["quotes"]), quoted)
            word.append(text)
        elif found["single"] is not None and quoted:
            word.append("'")
            position = found.start() + 1
        elif found["single"] is not None:
            word.append(found["single"])
        elif quoted or not found[0].isspace():
            word.append(found[0])
        elif word:
            words.append("".join(word))
            word = []
    if quoted:
        raise Unsupported(_UNCLOSED)
    if word:
        words.append("".join(word))
    return words


def _after_quotes(slashes: int, quotes: int, quoted: bool) -> tuple[str, bool]:
    """The text that backslashes and then quotes stand for, and whether a quote is open after it."""
    text = "\\" * (slashes // 2)
    if slashes % 2:
        text += '"'
        quotes -= 1
    while quotes:
        if quoted and quotes > 1:
            text += '"'
            quotes -= 2
        else:
            quoted = not quoted
            quotes -= 1
    return text, quoted


def _ansi(text: str) -> str:
    """The inside of `$'…'`, where `\\xNN` is a byte and an emoji may be two `\\uNNNN`."""

    def character(found: re.Match[str]) -> str:
        hexadecimal, octal, short_code, long_code, letter = found.groups()
        if letter:
            return _LETTERS.get(letter, found[0])
        if short_code or long_code:
            return chr(int(short_code or long_code, 16))
        byte = int(octal, 8) % 256 if octal else int(hexadecimal, 16)
        return chr(byte) if byte < 128 else f"\x00{byte:02x}"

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
