"""Reading a manifest and a policy from their files."""

import os
from pathlib import Path

from canon.checks.registry import check_policy
from canon.core.config_files import load
from canon.core.errors import ContractError
from canon.record.manifest import FlowManifest
from canon.record.policy import VerificationPolicy


def load_manifest(path: str | os.PathLike[str]) -> FlowManifest:
    manifest = load(FlowManifest, Path(path), "manifest")
    manifest._folder = str(Path(path).resolve().parent)
    return manifest


def load_policy(path: str | os.PathLike[str]) -> VerificationPolicy:
    policy = load(VerificationPolicy, Path(path), "policy")
    check_policy(policy)
    return policy


def tenant_of(declared: str | None, given: str | None) -> str:
    """`declared` is the manifest's, and `given` the caller's. With neither it is `local`."""
    if declared and given not in (None, declared):
        raise ContractError("wrong_tenant", f"The manifest belongs to the tenant {declared!r}, not {given!r}.")
    return declared or given or "local"
