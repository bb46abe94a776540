"""The library's public face."""

import asyncio
import multiprocessing
import subprocess
import sys
import threading

import psutil
import pytest

import livectx
from tests.browser import ROOT


def test_the_public_names():
    assert livectx.__all__ == [
        "Context",
        "LivectxError",
        "Result",
        "Workspace",
        "compact",
        "count_tokens",
        "expand",
    ]
    assert all(getattr(livectx, name).__doc__ for name in livectx.__all__)


def test_a_call_loads_no_heavy_library(ws):
    ws.log()  # making a new database loads sqlite-utils, and with it pandas
    code = (
        "import sys; from livectx import *; Workspace().call('Exchange rates'); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert not {"streamlit", "pandas", "pydantic_ai", "openai", "xllamacpp", "py_mini_racer"} & set(
        loaded
    )


def test_call_and_acall_work_within_a_running_loop(ws):
    async def as_in_a_notebook():
        return ws.call("Exchange rates"), await ws.acall("City weather", {"city": "Paris"})

    assert [result.ok for result in asyncio.run(as_in_a_notebook())] == [True, True]


def test_push_fetches_at_the_same_time_and_keeps_the_order(ws, api):
    everyone = threading.Barrier(8, timeout=20)
    api.answer(lambda request: (everyone.wait(), [request.path])[1])
    names = [ws.add(name=f"n{number}", url=f"{api.url}/{{v}}").name for number in range(8)]
    results = ws.push(names, values={name: {"v": name} for name in names})
    assert [result.text for result in results] == [f'["/{name}"]' for name in names]


def test_a_tool_schema_leads_back_to_its_context(ws):
    ws.add(name="날씨", mode="pull", url="http://sample.invalid/weather/{도시}")
    (schema,) = ws.tool_schemas(["날씨"], "anthropic")
    (parameter,) = schema["input_schema"]["properties"]
    assert "Busan" in ws.call_tool(schema["name"], {parameter: "부산"}).text
    assert len(ws.tool_schemas()) == 3


def test_closing_ends_the_workers():
    before = set(psutil.Process().children())
    with livectx.Workspace() as ws:
        ws.call("Exchange rates")
        assert set(psutil.Process().children()) - before
    assert not set(psutil.Process().children()) - before


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_forked_process_can_open_a_workspace_of_its_own(ws):
    def child():
        with livectx.Workspace() as own:
            assert own.call("Exchange rates").ok

    assert ws.call("Exchange rates").ok
    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join(60)
    assert process.exitcode == 0
