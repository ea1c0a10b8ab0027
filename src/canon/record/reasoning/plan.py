"""The steps that lead from a problem to its conclusion. The same problem always gets the same plan."""

from enum import StrEnum

from pydantic import Field

from canon.core.calls import RETRIEVE
from canon.core.canonical import content_id
from canon.core.records import Json, Record
from canon.record.reasoning.identified import Identified
from canon.record.reasoning.problem import ProblemSpec


class StepKind(StrEnum):
    UNDERSTAND = "understand"
    GATHER = "gather"
    DERIVE = "derive"
    VERIFY = "verify"
    FINALIZE = "finalize"


class ToolRequest(Record):
    tool_name: str
    arguments: dict[str, Json] = Field(default_factory=dict)


class StepSpec(Record):
    kind: StepKind
    notes: str = ""
    tool_requests: tuple[ToolRequest, ...] = ()


class PlanNode(Identified):
    kind: StepKind
    dependencies: tuple[str, ...] = ()
    parameters: dict[str, Json] = Field(default_factory=dict)
    step: StepSpec

    def content_id(self) -> str:
        requests = [[request.tool_name, request.arguments] for request in self.step.tool_requests]
        content = [self.kind, self.dependencies, self.parameters, self.step.kind, self.step.notes, requests]
        return content_id("node", content)


class Plan(Identified):
    problem: str
    spec_id: str
    nodes: tuple[PlanNode, ...]
    """Each after the nodes that it depends on."""
    edges: tuple[tuple[str, str], ...] = ()
    """Left empty: a node names its own dependencies."""

    def content_id(self) -> str:
        return content_id("plan", [self.problem, self.spec_id, [node.id for node in self.nodes], self.edges])


def make_plan(spec: ProblemSpec) -> Plan:
    search = ToolRequest(tool_name=RETRIEVE, arguments={"query": spec.rules.query or spec.description})
    nodes: list[PlanNode] = []
    for kind in StepKind:
        step = StepSpec(kind=kind, tool_requests=(search,) if kind is StepKind.GATHER else ())
        nodes.append(PlanNode(kind=kind, dependencies=tuple(node.id for node in nodes[-1:]), step=step))
    return Plan(problem=spec.description, spec_id=spec.id, nodes=tuple(nodes))
