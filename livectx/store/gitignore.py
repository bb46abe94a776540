"""The workspace's `.gitignore`, which keeps secrets and data out of version control.

In a folder of its own, everything is ignored but the shared folders. In a folder that has a
person's own files or rules, only livectx's files are ignored, and rules are only ever appended.
"""

from fnmatch import fnmatchcase
from pathlib import Path

SHARED_FOLDERS = ("contexts", "connections", "evals", "demos")
PRIVATE_FILES = (
    "secrets.toml*",
    "origins.toml*",
    "settings.toml",
    "livectx.db*",
    "drafts/*-*.json*",
    ".*.toml.tmp",
    ".contexts.*",
    ".database.lock",
    ".drafts.lock",
    ".origins.lock",
    ".secrets.lock",
    ".settings.lock",
)
"""Whatever else livectx writes in the workspace. A new kind of file must be added here."""

_OWN_FOLDER = "# Only the definitions belong in version control: the rest holds secrets and data."
_SHARED_FOLDER = "# livectx keeps its secrets and data in these."
_NOT_A_PERSONS = (*SHARED_FOLDERS, *PRIVATE_FILES, "drafts", ".git", ".gitignore", ".DS_Store")


def missing_rules(folder: Path) -> str:
    """The text to append to the folder's `.gitignore`. Empty if it needs nothing."""
    path = folder / ".gitignore"
    text = path.read_text("utf-8-sig", "replace") if path.exists() else ""
    lines = [line.rstrip() for line in text.splitlines()]
    allowed = [f"!/{name}/" for name in SHARED_FOLDERS]
    if not path.exists() and _is_only_workspace(folder):
        rules = [_OWN_FOLDER, "/*", *allowed]
    elif _OWN_FOLDER in lines and "/*" in lines:
        rules = [rule for rule in allowed if rule not in lines]
        rules += _unignored(lines)
    else:
        rules = _unignored(lines)
        if rules and _SHARED_FOLDER not in lines:
            rules.insert(0, _SHARED_FOLDER)
    if not rules:
        return ""
    start = "\n" if text and not text.endswith("\n") else ""
    return start + "\n".join(rules) + "\n"


def _is_only_workspace(folder: Path) -> bool:
    names = [path.name for path in folder.glob("*")]
    return all(any(fnmatchcase(name, own) for own in _NOT_A_PERSONS) for name in names)


def _unignored(lines: list[str]) -> list[str]:
    """Rules for the private files that these lines do not ignore. The last line to match wins."""
    rules = []
    for pattern in PRIVATE_FILES:
        is_ignored = False
        for line in lines:
            if line in ("/*", f"/{pattern}"):
                is_ignored = True
            elif line.startswith("!"):
                negated = line[1:].removeprefix("**").removeprefix("/")
                if fnmatchcase(pattern.rstrip("*"), negated):
                    is_ignored = negated == "settings.toml"  # shared on purpose; holds no secret
        if not is_ignored:
            rules.append(f"/{pattern}")
    return rules
