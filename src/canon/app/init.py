"""Writing the preset out as a manifest and a policy, for the user to edit and run."""

import json
from contextlib import ExitStack
from pathlib import Path

from canon.app.ask import AskRequest, declare
from canon.app.dataset_identity import identify
from canon.app.datasets import read_data
from canon.app.options import Options
from canon.app.preset import POLICY
from canon.core.errors import CanonError, ContractError
from canon.core.operating_system import relative_path
from canon.core.output_files import replacing
from canon.core.records import Json


def init_flow(request: AskRequest, folder: Path, options: Options, *, force: bool = False) -> tuple[Path, Path]:
    """With no questions, the flow summarises the documents."""
    flow, policy = folder / "flow.json", folder / "policy.json"
    if existing := [path for path in (flow, policy) if path.exists() and not force]:
        raise ContractError("file_exists", f"{existing[0]} exists. Name another --out, or replace it with --force.")
    request = request.without(flow, policy)
    data = read_data(request.docs, request.include, request.exclude, options)
    identity = identify(data, options.store())
    manifest = declare(request, data).request(data, options, request.dataset_id or identity.sure_id).plan.manifest
    declared = manifest.to_json()
    declared["flow_id"] = f"{request.dataset_id or identity.id}-review"
    declared["dataset"]["storage_uri"] = relative_path(data.location.resolve(), folder.resolve())
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CanonError("write_failed", f"Cannot write in {folder}: {error.strerror}.") from error
    with ExitStack() as both:
        for path, content in ((flow, _tidy(declared)), (policy, POLICY.to_json())):
            draft = both.enter_context(replacing(path))
            draft.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
    return flow, policy


def _tidy(value: Json) -> Json:
    """Without the keys that say nothing."""
    if not isinstance(value, dict):
        return value
    return {key: _tidy(inner) for key, inner in value.items() if inner is not None and key != "spec_version"}
