"""OpenTelemetry spans with sizes and costs, and never content. Off unless an endpoint is set."""

import os
import time
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from opentelemetry.trace import Tracer

ENDPOINT = "OTEL_EXPORTER_OTLP_ENDPOINT"


def record_span(
    name: str,
    seconds: float,
    attributes: Mapping[str, str | int | float | bool | None],
    *,
    failed: bool = False,
) -> None:
    """Export a span that has just ended. Attributes without a value are left out."""
    endpoint = os.environ.get(ENDPOINT)
    if not endpoint:
        return
    from opentelemetry.trace import SpanKind, StatusCode

    tracer = _tracer(endpoint)
    ended = time.time_ns()
    span = tracer.start_span(
        name,
        kind=SpanKind.CLIENT,
        attributes={key: value for key, value in attributes.items() if value not in (None, "")},
        start_time=ended - int(seconds * 1e9),
    )
    if failed:
        span.set_status(StatusCode.ERROR)
    span.end(ended)


@cache
def _tracer(endpoint: str) -> "Tracer":
    """Its provider is not the global one, to which other libraries would add spans with content."""
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    service = os.environ.get("OTEL_SERVICE_NAME", "livectx")
    provider = TracerProvider(resource=Resource.create({"service.name": service}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    return provider.get_tracer("livectx")
