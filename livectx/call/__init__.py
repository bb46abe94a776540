"""One call: bind → cache, cap → fetch → decode, mask → read → fail_if → process → fit → log."""

from livectx.call.pipeline import Pipeline
from livectx.call.query import QUERY_TOOL
from livectx.call.state import CallOptions
from livectx.store.records import Processed, Request, Response, Result

__all__ = ["QUERY_TOOL", "CallOptions", "Pipeline", "Processed", "Request", "Response", "Result"]
