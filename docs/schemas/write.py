"""Writes the JSON Schemas of the manifest and the policy beside this file."""

import json
from pathlib import Path

from canon.runtime.manifest import FlowManifest
from canon.runtime.policy import VerificationPolicy

for name, model in (("flow", FlowManifest), ("policy", VerificationPolicy)):
    Path(__file__).with_name(f"{name}.schema.json").write_text(json.dumps(model.model_json_schema(), indent=2) + "\n")
