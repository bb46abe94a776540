"""The wheel, away from the checkout, and the pinned requirements."""

import json
import os
import re
import subprocess
import sys
import tomllib
import zipfile

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from playwright.sync_api import expect

from tests.browser import ROOT, click, visit


@pytest.fixture
def installed(tmp_path):
    """The folder of an unpacked wheel."""
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert not [
            name for name in wheel.namelist() if "workspace/" in name or name.startswith("tests")
        ]
        wheel.extractall(tmp_path / "site")
    return tmp_path / "site"


@pytest.mark.skipif(sys.platform != "linux", reason="moves the user's data folder the Linux way")
def test_the_wheel_runs_the_samples_and_the_dashboard(installed, tmp_path, dashboard, page):
    env = {
        "PYTHONPATH": str(installed),
        "XDG_DATA_HOME": str(tmp_path / "user"),
        "LIVECTX_HOME": "",
    }
    command = [sys.executable, "-m", "livectx", "call", "Exchange rates", "--json"]
    assert json.loads(subprocess.check_output(command, cwd=tmp_path, env=os.environ | env))["ok"]
    assert (tmp_path / "user" / "livectx" / "livectx.db").exists()
    visit(page, dashboard(cwd=tmp_path, env=env).url)
    click(page, "Test Connection")
    expect(page.get_by_text("HTTP 200")).to_be_visible()
    expect(page.get_by_role("button", name="Deploy")).to_have_count(0)
    assert list((installed / "livectx" / "dashboard" / "data" / "gallery").glob("*.toml"))


def test_the_wheel_speaks_korean(installed, tmp_path):
    code = "from livectx.language import *; assert Language('ko').gettext('Stop') != 'Stop'"
    code += "; print(CATALOGUES)"
    env = os.environ | {"PYTHONPATH": str(installed)}
    found = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=env, text=True)
    assert found.startswith(str(installed))


def test_the_pins_satisfy_pyproject():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [line for lines in project["optional-dependencies"].values() for line in lines]
    for file, wanted in (
        ("requirements.txt", project["dependencies"]),
        ("requirements-dev.txt", extras),
    ):
        pins = dict(
            re.findall(r"^([\w.-]+)==(\S+)", (ROOT / file).read_text("utf-8"), re.MULTILINE)
        )
        for requirement in map(Requirement, wanted):
            assert pins[canonicalize_name(requirement.name)] in requirement.specifier
