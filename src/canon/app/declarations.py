"""Reading a manifest and a policy from their files."""

import os
from pathlib import Path

from canon.checks.registry import check_policy
from canon.core.config_files import load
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
