"""A replay that reads documents again: the same ones, or with `--against` others."""

from dataclasses import replace
from pathlib import Path

from canon.app.datasets import read_declared
from canon.app.options import Options
from canon.app.plan import environment
from canon.app.recording import RunRequest
from canon.app.run import run_over
from canon.core.errors import ContractError
from canon.record.each import followed
from canon.record.header import ReplayKind
from canon.store.run import StoredRun
from canon.store.store import Store


def over_documents(
    original: StoredRun, location: Path | None, request: RunRequest, store: Store, options: Options
) -> StoredRun:
    """Run the plan again. If the documents have changed, the new run declares them as a new version."""
    manifest = request.plan.manifest
    form = request.replay_source.origin.form if request.replay_source else None
    if form is ReplayKind.LIVE and location and not location.exists():
        raise ContractError(
            "no_documents", f"{location} is gone. Use --recorded, or name the documents with --against."
        )
    data, declared = read_declared(manifest, options, location), manifest.dataset
    if not data.matches(declared):
        declared = declared.but(dataset_hash=data.dataset.hash, dataset_version=data.version)
    if location:
        declared = declared.but(storage_uri=str(data.location))
    if declared.dataset_id == original.summary.dataset_id:
        request = replace(request, identity=store.datasets().identity_of(original.summary, data.location))
    plan = request.plan
    if form is ReplayKind.AGAINST:
        plan = followed(original.header.but(plan=plan), original.inventory(), data.dataset.sources)
    return run_over(data, replace(request, plan=plan.over(declared, environment())), store, options)
