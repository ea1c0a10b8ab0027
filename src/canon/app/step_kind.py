"""What a built-in kind of step consists of, and the keys on retrieval that they all take."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from canon.core.errors import ContractError
from canon.core.records import Json, Record
from canon.index.contract import CONTRACTS, CUSTOM_CONTRACT, Contract, Mode
from canon.index.custom import Function
from canon.index.library import Library
from canon.record.manifest import FlowManifest
from canon.record.output import Output
from canon.record.plan import Subject, Task
from canon.runtime.gate import Gate


@dataclass(frozen=True)
class StepKind:
    plan: Callable[[Task, FlowManifest, str], Task]
    """From the task as declared to the task as planned. The text is its place in the manifest."""
    load: Callable[[Json], Any]
    """From the planned settings to the reader, contract or configuration that they describe."""
    perform: Callable[[Any, Subject, Library, Gate], Output]


class Retrieving(Record):
    scope: str | None = None
    mode: Mode | None = None
    top_k: int | None = Field(default=None, ge=1, le=1000)
    retriever: str | Function | None = None


def contract_for(default: Contract, given: Retrieving, manifest: FlowManifest, where: str) -> Contract:
    """A manifest that declares retrieval contracts admits no others."""
    admitted = manifest.retrieval_contracts or CONTRACTS
    retriever = Function(name=given.retriever) if isinstance(given.retriever, str) else given.retriever
    if retriever := retriever or default.retriever:
        if CUSTOM_CONTRACT not in admitted:
            raise ContractError(
                "bad_manifest", f"{where} has a retriever; add {CUSTOM_CONTRACT} to retrieval_contracts."
            )
        if given.mode:
            raise ContractError("bad_manifest", f"{where} has both a mode and a retriever; remove one.")
        return default.but(mode=Mode.LEXICAL, top_k=given.top_k or default.top_k, retriever=retriever)
    if not (admitted := tuple(name for name in admitted if name != CUSTOM_CONTRACT)):
        raise ContractError(
            "bad_manifest", f"{where} has no retriever; give one, or add a mode to retrieval_contracts."
        )
    mode = given.mode or (default.mode if default.mode in admitted else Mode(admitted[0]))
    if mode not in admitted:
        raise ContractError(
            "bad_manifest", f"{where}.mode is {mode}; add it to retrieval_contracts, or use {admitted[0]}."
        )
    return Contract.model_validate(default.to_json() | {"mode": mode, "top_k": given.top_k or default.top_k})
