"""What one person has set up for one suite. It outlives the page, and a reload."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Any

import streamlit as st

from livectx.errors import LivectxError
from livectx.evals import Case, Suite
from livectx.evals.proposal import Proposal
from livectx.evals.tuning import Search
from livectx.models import ModelChoice
from livectx.models.model import Progress
from livectx.ui import session
from livectx.ui.text import plain
from livectx.ui.widgets import bound
from livectx.workspace import Workspace


class Job:
    """Slow work in a thread of its own, so that no click interrupts it."""

    def __init__(self, work: Callable[[Progress], object]) -> None:
        self.text = "Starting"
        self.fraction: float | None = None
        self.future: Future[object] = Future()
        Thread(target=self._do, args=(work,), daemon=True).start()

    def _do(self, work: Callable[[Progress], object]) -> None:
        try:
            self.future.set_result(work(self._report))
        except Exception as error:
            self.future.set_exception(error)

    def _report(self, text: str, fraction: float | None) -> None:
        self.text, self.fraction = text, fraction


@dataclass
class Desk:
    suite_id: str
    tab: str = ""
    variants: list[str] | None = None
    """The names of those to run besides `current`. None: those of the file."""
    more_models: list[ModelChoice] = field(default_factory=list)
    repeat: str = ""
    max_cost: str = ""
    live: bool = False
    allow_hosted: bool = False
    run_id: int = 0
    """The run that is shown; 0 for the latest."""
    pasted: str = ""
    suggested: list[Case] = field(default_factory=list)
    search: Search | None = None
    notes: Proposal | None = None
    jobs: dict[str, Job] = field(default_factory=dict)
    messages: dict[str, tuple[bool, str]] = field(default_factory=dict)
    """By place on the page: whether the last action there succeeded, and what it had to say."""

    def key(self, name: str) -> str:
        return f"evals.{self.suite_id}.{name}"

    def bind(self, name: str) -> dict[str, Any]:
        """Options for an input that shows and sets the attribute `name`."""
        return bound(self.key(name), getattr(self, name), partial(setattr, self, name))

    def action(self, place: str, name: str, act: Callable[[], object]) -> dict[str, Any]:
        """Options for a button. An error of `act`, or a text that it returns, shows at `place`."""
        return {"key": self.key(f"{place}.{name}"), "on_click": partial(self.attempt, place, act)}

    def attempt(self, place: str, act: Callable[[], object]) -> None:
        self.messages.clear()
        try:
            news = act()
        except LivectxError as error:
            self.messages[place] = (False, str(error))
            return
        if isinstance(news, str):
            self.messages[place] = (True, news)

    def start(self, place: str, work: Callable[[Progress], object]) -> None:
        self.messages.clear()
        if place not in self.jobs:
            self.jobs[place] = Job(work)

    def show_status(self, place: str) -> None:
        """The progress of the job at this place, or what the last action there had to say."""
        job = self.jobs.get(place)
        if job and job.future.done():
            self.attempt(place, self.jobs.pop(place).future.result)
        with st.container():
            if job and place in self.jobs:
                _watch(job)
            elif place in self.messages:
                succeeded, text = self.messages[place]
                if succeeded:
                    st.markdown(f":green[:material/check:] {plain(text)}")
                else:
                    st.error(plain(text), icon=":material/error:")


@st.fragment(run_every=0.5)
def _watch(job: Job) -> None:
    if job.future.done():
        st.rerun()
    st.progress(job.fraction or 0, plain(job.text))


_desks: dict[tuple[Path, str], dict[tuple[str, str], Desk]] = {}
"""By workspace and suite, and then by environment and visitor."""


def desk_of(ws: Workspace, suite: Suite) -> Desk:
    desks = _desks.setdefault((ws.path, suite.id), {})
    return desks.setdefault((ws.env, session.visitor()), Desk(suite.id))


def clear_desks(ws: Workspace, suite: Suite) -> None:
    _desks.pop((ws.path, suite.id), None)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
