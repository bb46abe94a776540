"""Demos: contexts, starters and a system prompt, to rehearse, put before an audience and report."""

from livectx.definition.demo import Demo
from livectx.demos import plain, values
from livectx.demos.rehearsal import Finding
from livectx.demos.service import Demos

__all__ = ["Demo", "Demos", "Finding", "plain", "values"]
