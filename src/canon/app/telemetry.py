"""Logs and spans for runs, steps and calls, made from events that are on disk already. They never replace the record.

Only ids, states, counts and error codes get out: no question, answer, quote, file name or error message.
"""

import logging
import os
import sys
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from importlib import import_module
from logging.handlers import WatchedFileHandler
from typing import TYPE_CHECKING, Protocol

from canon.core.calls import CHAT, RETRIEVE
from canon.core.canonical import encode
from canon.core.errors import ContractError
from canon.core.records import Json, without_none
from canon.core.settings import settings
from canon.models.local.catalog import DEFAULTS
from canon.record.events import CALL_ENDS, CALL_STARTS, RUN_ENDS, STEP_ENDS, Event
from canon.record.header import Header
from canon.record.history import Effect
from canon.runtime.event_buffer import Observer

if TYPE_CHECKING:
    from opentelemetry.sdk.trace.export import SpanExporter
    from opentelemetry.trace import Span, Tracer

Attributes = dict[str, str | int | float | list[str]]

_OPERATION, _ERROR = "gen_ai.operation.name", "error.type"


@dataclass
class _Work:
    """A run, a step or a call."""

    kind: str
    name: str
    started_at: str
    attributes: Attributes
    parent: "_Work | None" = None
    span: "Span | None" = None


class _Sink(Protocol):
    def began(self, work: _Work) -> None: ...

    def ended(self, work: _Work, at: str) -> None: ...


def observers(header: Header) -> tuple[Observer, ...]:
    """Empty, unless a log or a collector is configured."""
    log_path, tracer = settings().log_path, _tracer()
    sinks: list[_Sink] = [_Log(_handler(log_path))] if log_path else []
    sinks += [_Spans(tracer)] if tracer else []
    return (_Watcher(header, sinks),) if sinks else ()


@dataclass
class _Watcher:
    """Pairs the events of one stretch of a run, from its start or resumption to its end or pause."""

    header: Header
    sinks: list[_Sink]
    run: _Work | None = None
    steps: dict[int | None, _Work] = field(default_factory=dict)
    calls: dict[int | None, _Work] = field(default_factory=dict)
    """By step, which makes one call at a time."""

    def on_event(self, event: Event) -> None:
        kind, index, at = event.event_type, event.step_index, event.timestamp_utc
        self.run = self.run or self._begin_run(at)
        if index is not None and index not in self.steps:
            self.steps[index] = self._begin_step(index, at)
        if kind in CALL_STARTS:
            name, attributes = _request(Effect.model_validate_json(event.content), self.header)
            self.calls[index] = self._begin("call", name, at, attributes, self.steps[index])
        elif kind in CALL_ENDS and index in self.calls:  # One that is served from a receipt never starts.
            self._end(self.calls.pop(index), at, _response(Effect.model_validate_json(event.content)))
        elif kind in STEP_ENDS:
            self._end(self.steps.pop(index), at, _outcome(event.payload))
        elif kind in RUN_ENDS:
            standing = event.payload
            for work in (*self.calls.values(), *self.steps.values()):
                self._end(work, at, _outcome(standing))
            self._end(self.run, at, _outcome(standing) | {"canon.trace_hash": standing["trace_hash"]})

    def _begin_run(self, at: str) -> _Work:
        plan, flow = self.header.plan, self.header.plan.manifest.flow_id
        attributes: Attributes = {_OPERATION: "invoke_workflow", "gen_ai.workflow.name": flow}
        attributes |= {"canon.mode": str(self.header.mode), "canon.steps": plan.step_count}
        return self._begin("run", f"invoke_workflow {flow}", at, attributes, None)

    def _begin_step(self, index: int, at: str) -> _Work:
        step = self.header.plan.steps[index]
        attributes: Attributes = {_OPERATION: "invoke_agent", "gen_ai.agent.name": step.agent, "canon.uses": step.uses}
        return self._begin("step", f"invoke_agent {step.agent}", at, attributes | {"canon.step": index}, self.run)

    def _begin(self, kind: str, name: str, at: str, attributes: Attributes, parent: _Work | None) -> _Work:
        attributes |= {"canon.run_id": self.header.run_id, "canon.tenant_id": self.header.plan.manifest.tenant_id}
        if parent and parent.kind == "step":
            attributes["canon.step"] = parent.attributes["canon.step"]
        work = _Work(kind, name, at, attributes, parent)
        for sink in self.sinks:
            sink.began(work)
        return work

    def _end(self, work: _Work, at: str, attributes: Attributes) -> None:
        work.attributes |= attributes
        for sink in self.sinks:
            sink.ended(work, at)


def _request(call: Effect, header: Header) -> tuple[str, Attributes]:
    """A call's name and attributes, by the GenAI conventions."""
    attributes: dict[str, Json]
    if call.tool == CHAT and {"provider", "model"} <= call.shown.keys():
        operation, target = "chat", call.shown["model"]
        attributes = {"gen_ai.provider.name": call.shown["provider"], "gen_ai.request.model": target}
        attributes["gen_ai.request.temperature"] = call.shown["temperature"]
    elif call.tool == RETRIEVE and not call.external:
        operation, target = "retrieval", header.dataset.hash
        attributes = {"gen_ai.data_source.id": target}
    else:
        operation, target = "execute_tool", call.tool
        attributes = {"gen_ai.tool.name": target}
        if call.tool in DEFAULTS and not call.external:
            attributes["gen_ai.request.model"] = call.version
    return f"{operation} {target}", without_none({_OPERATION: operation} | attributes)


def _response(call: Effect) -> Attributes:
    match call.receipt if call.tool == CHAT else None:
        case {"server": _, "model": model, "stop_reason": reason, "usage": dict(usage)}:
            reply = {"gen_ai.response.model": model, "gen_ai.response.finish_reasons": reason and [reason]}
            return without_none(reply | {f"gen_ai.usage.{name}": count for name, count in usage.items()})
    return {_ERROR: call.error.code} if call.error else {}


def _outcome(ending: dict[str, Json]) -> Attributes:
    return without_none({"canon.status": ending["status"], _ERROR: ending.get("error", {}).get("code")})


def _nanoseconds(timestamp: str) -> int:
    return round(datetime.fromisoformat(timestamp).timestamp() * 1e6) * 1000


@dataclass(frozen=True)
class _Log:
    handler: logging.Handler

    def began(self, work: _Work) -> None:
        if work.kind == "run":
            self._write(work, "run_started", work.started_at, {})

    def ended(self, work: _Work, at: str) -> None:
        milliseconds = (_nanoseconds(at) - _nanoseconds(work.started_at)) / 1e6
        self._write(work, f"{work.kind}_ended", at, {"duration_ms": milliseconds})

    def _write(self, work: _Work, event: str, at: str, more: Attributes) -> None:
        line = {"time": at, "level": "error" if _ERROR in work.attributes else "info", "event": event}
        self.handler.handle(logging.makeLogRecord({"msg": encode(line | work.attributes | more).decode()}))


class _LogFile(WatchedFileHandler):
    """Opens its file again after a rotation. A line that cannot be written is reported, and stops no run."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            super().emit(record)
        except OSError:
            self.handleError(record)

    def handleError(self, record: logging.LogRecord) -> None:  # noqa: N802
        _warn(f"Cannot write the log {self.baseFilename}. Check CANON_LOG_PATH.")


def _handler(path: str) -> logging.Handler:
    return logging.StreamHandler() if path == "-" else _log_file(path)


@cache
def _log_file(path: str) -> _LogFile:
    return _LogFile(path, encoding="utf-8", delay=True)


@dataclass(frozen=True)
class _Spans:
    tracer: "Tracer"

    def began(self, work: _Work) -> None:
        from opentelemetry.trace import SpanKind, set_span_in_context

        parent = set_span_in_context(work.parent.span) if work.parent and work.parent.span else None
        kind = SpanKind.CLIENT if work.attributes[_OPERATION] == "chat" else SpanKind.INTERNAL
        work.span = self.tracer.start_span(
            work.name, parent, kind, work.attributes, start_time=_nanoseconds(work.started_at)
        )

    def ended(self, work: _Work, at: str) -> None:
        from opentelemetry.trace import StatusCode

        if work.span:
            work.span.set_attributes(work.attributes)
            if _ERROR in work.attributes:
                work.span.set_status(StatusCode.ERROR)
            work.span.end(_nanoseconds(at))


def _tracer() -> "Tracer | None":
    """The host program's, if it has set up the SDK. Else one for the collector that the environment names."""
    if "opentelemetry.sdk.trace" in sys.modules:
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.trace import get_tracer_provider

        if isinstance(provider := get_tracer_provider(), TracerProvider):
            return provider.get_tracer("canon")
    is_named = os.environ.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") or os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT")
    return _own_tracer() if is_named and os.environ.get("OTEL_TRACES_EXPORTER") != "none" else None


@cache
def _own_tracer() -> "Tracer | None":
    """Its provider is not made the global one, so that no library's own spans are switched on."""
    try:
        from opentelemetry.sdk.resources import OTELResourceDetector, Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError:
        _warn(f"No spans are sent. {ContractError.missing_extra('telemetry')}")
        return None
    if (exporter := _exporter()) is None:
        return None
    name = OTELResourceDetector().detect().attributes.get("service.name") or "canon"
    provider = TracerProvider(resource=Resource.create({"service.name": name}))
    provider.add_span_processor(BatchSpanProcessor(exporter))
    return provider.get_tracer("canon")


def _exporter() -> "SpanExporter | None":
    variables = ("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL")
    protocol = next(filter(None, map(os.environ.get, variables)), "http/protobuf").strip().lower()
    if (transport := {"http/protobuf": "http", "grpc": "grpc"}.get(protocol)) is None:
        _warn(f"No spans are sent. The OTLP protocol must be http/protobuf or grpc, not {protocol}.")
        return None
    try:
        module = import_module(f"opentelemetry.exporter.otlp.proto.{transport}.trace_exporter")
    except ImportError:
        _warn(f"No spans are sent. {protocol} needs: pip install opentelemetry-exporter-otlp-proto-{transport}")
        return None
    exporter: SpanExporter = module.OTLPSpanExporter()
    return exporter


@cache
def _warn(message: str) -> None:
    """Once for each message."""
    logging.getLogger("canon").warning(message)
