"""`git add -A` takes the shared folders and a person's own files, and nothing else."""

import subprocess

import pytest

from livectx import Workspace

SHARED = {"contexts", "connections", "evals", "demos"}
OF_FORMAT_1 = (
    "# Only the definitions belong in version control: the rest holds secrets and data.\n"
    "/*\n!/contexts/\n"
)


def staged_after_use(home, api):
    """The top-level names that git would take, once each kind of file has been written."""
    with Workspace(home) as ws:
        ws.add(name="Keyed", url=f"{api.url}/?api_key=fake-key-1234")
        ws.call("Keyed")
        ws.settings.update(ca_file="")
        for folder in SHARED:
            (home / folder).mkdir(exist_ok=True)
            (home / folder / "a.toml").touch()
        subprocess.run(["git", "init", "-q"], cwd=home, check=True)
        command = ["git", "ls-files", "--others", "--exclude-standard"]
        paths = subprocess.check_output(command, cwd=home, text=True).splitlines()
    return {path.partition("/")[0] for path in paths}


def test_a_new_workspace(home, api):
    assert staged_after_use(home, api) == SHARED


def test_a_workspace_of_format_1_learns_of_the_new_folders(home, api):
    (home / "contexts").mkdir(parents=True)
    (home / ".gitignore").write_text(OF_FORMAT_1 + "!/README.md\n")
    (home / "README.md").touch()
    assert staged_after_use(home, api) == SHARED | {"README.md"}


@pytest.mark.parametrize(
    "rules",
    [b"", b"*.pyc", b"\xef\xbb\xbf*.pyc\r\n", b"# caf\xe9\n", b"/secrets.toml*\n!secrets.*\n"],
)
@pytest.mark.parametrize("is_old", [False, True])
def test_a_folder_with_rules_of_its_own_keeps_them(home, api, rules, is_old):
    (home / ("contexts" if is_old else "")).mkdir(parents=True)
    (home / ".gitignore").write_bytes(rules)
    (home / "app.py").touch()
    assert staged_after_use(home, api) == SHARED | {".gitignore", "app.py"}
    written = (home / ".gitignore").read_bytes()
    assert written.startswith(rules)
    Workspace(home).close()
    assert (home / ".gitignore").read_bytes() == written


def test_a_folder_with_files_of_its_own_does_not_have_them_ignored(home, api):
    (home / "drafts").mkdir(parents=True)
    (home / "drafts" / "post.md").touch()
    (home / "app.py").touch()
    assert staged_after_use(home, api) == SHARED | {".gitignore", "app.py", "drafts"}
