"""Writes the schemas of the manifest, the policy and the HTTP service beside this file."""

import json
from pathlib import Path

from canon.interfaces.http import create_app
from canon.record.manifest import FlowManifest
from canon.record.policy import VerificationPolicy

SCHEMAS = {
    "flow.schema.json": FlowManifest.model_json_schema(),
    "policy.schema.json": VerificationPolicy.model_json_schema(),
    "openapi.json": create_app().openapi(),
}

for name, schema in SCHEMAS.items():
    Path(__file__).with_name(name).write_text(json.dumps(schema, indent=2) + "\n")
