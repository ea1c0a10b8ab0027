"""The manifest and the policy that `ask`, `check`, `reason run` and `agent run` are shorthand for."""

import glob
from dataclasses import dataclass
from pathlib import Path

from canon.app.dataset_identity import identify
from canon.app.datasets import BoundDataset
from canon.app.options import Options
from canon.app.plan import plan_flow
from canon.app.recording import RunRequest
from canon.core.calls import Tool
from canon.core.config_files import validate
from canon.core.records import Json
from canon.index.contract import Contract
from canon.record.manifest import FlowManifest
from canon.record.policy import VerificationPolicy

PRESET = "review/1"
"""Raise the version with any change below."""

POLICY = VerificationPolicy.model_validate(
    {
        "verification_level": "baseline",
        "failure_mode": "continue",
        "randomness_tolerance": "deterministic",
        "arbitration_policy": {"rule": "unanimous", "quorum_threshold": None},
        "required_evidence": [],
        "max_rule_cost": 100,
        "rules": [],
        "fail_on": [],
        "escalate_on": [],
    }
)

_REPEATABLE = {
    "determinism_level": "strict",
    "replay_mode": "strict",
    "replay_acceptability": "exact_match",
    "entropy_budget": {"allowed_sources": ["seeded_rng"], "max_magnitude": "low"},
    "replay_envelope": {"min_claim_overlap": 1.0, "max_contradiction_delta": 0},
}


def _with_a_chat_model(magnitude: str) -> dict[str, Json]:
    intent = {"min_entropy_magnitude": "low", "max_entropy_magnitude": magnitude}
    return {
        "determinism_level": "bounded",
        "replay_mode": "bounded",
        "replay_acceptability": "statistically_bounded",
        "entropy_budget": {"allowed_sources": ["external_oracle"], "max_magnitude": magnitude},
        "nondeterminism_intent": [{"source": "llm", **intent, "justification": "A chat model proposes the claims."}],
        "replay_envelope": {"min_claim_overlap": 0.8, "max_contradiction_delta": 0},
    }


@dataclass(frozen=True)
class Shorthand:
    """A flow of one task. The preset declares all else."""

    flow_id: str
    uses: str
    params: dict[str, Json]
    retrieval: Contract
    tools: tuple[Tool, ...]
    """Those that the task may call. They decide how repeatable the flow is declared to be."""
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    def request(
        self,
        data: BoundDataset,
        options: Options,
        dataset_id: str | None = None,
        policy: VerificationPolicy | None = None,
    ) -> RunRequest:
        identity = identify(data, options.store(), dataset_id)
        plan = plan_flow(self.manifest(data, identity.id, options.tenant()))
        return RunRequest(plan, policy or POLICY, preset=PRESET, identity=identity)

    def manifest(self, data: BoundDataset, dataset_id: str, tenant_id: str) -> FlowManifest:
        entropy = next((tool.entropy for tool in self.tools if tool.entropy), None)
        manifest = {
            "flow_id": self.flow_id,
            "tenant_id": tenant_id,
            "flow_state": "validated",
            **(_with_a_chat_model(entropy.magnitude) if entropy else _REPEATABLE),
            "dataset": {
                "dataset_id": dataset_id,
                "tenant_id": tenant_id,
                "dataset_version": data.version,
                "dataset_hash": data.dataset.hash,
                "dataset_state": "frozen",
                "storage_uri": str(data.location),
                "include": self.include,
                "exclude": self.exclude,
            },
            "allow_deprecated_datasets": False,
            "agents": ["reviewer"],
            "dependencies": [],
            "retrieval_contracts": [self.retrieval.name],
            "verification_gates": ["dataset_frozen"],
            "tasks": {"reviewer": {"uses": self.uses, "with": self.params}},
        }
        return validate(FlowManifest, manifest, "request", "The request")


def excluding(docs: Path, *own: Path | None) -> tuple[str, ...]:
    """Patterns that leave out those of a command's own files and folders that lie among its documents."""
    root = docs.resolve()
    inside = (path for path in (path.resolve() for path in own if path) if root in path.parents)
    return tuple(f"/{glob.escape(path.relative_to(root).as_posix())}" for path in inside)
