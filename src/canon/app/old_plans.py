"""A stored plan may hold options that this Canon no longer has. They are taken out when it is loaded."""

from canon.core.records import Json
from canon.reason.readers.interface import ReadingKind
from canon.reason.readers.registry import reader_class
from canon.record.manifest import FlowManifest, TaskDeclaration

_GONE_FROM_BRIEFS = {
    *("chunk_size", "shard_threshold", "concurrency_limit", "async_logging", "telemetry_enabled", "output_format"),
    *("backend", "llms"),
}


def upgraded_manifest(manifest: FlowManifest) -> FlowManifest:
    return manifest.but(tasks={agent: task.but(params=_upgraded(task)) for agent, task in manifest.tasks.items()})


def upgraded_brief(config: dict[str, Json]) -> dict[str, Json]:
    """The keys that are gone had no effect, but for `backend: deepseek`, which chose the chat model."""
    if str(config.get("backend")).lower() == "deepseek" and ":" not in config.get("reader", ""):
        chosen = {"model": "deepseek-flash", "temperature": 0.7} | config.get("llms", {}).get("deepseek", {})
        stated = config.get("model_metadata") or {"provider": "deepseek", "model_name": "", "max_tokens": 2048}
        config = config | {
            "reader": f"deepseek:{chosen['model']}",
            "base_url": config.get("base_url") or chosen.get("endpoint"),
            "model_metadata": stated | {"temperature": chosen["temperature"]},
            "retrieval": {"mode": "lexical"} | config.get("retrieval", {}),
        }
    kept = {key: value for key, value in config.items() if key not in _GONE_FROM_BRIEFS}
    return {key: upgraded_brief(value) if isinstance(value, dict) else value for key, value in kept.items()}


def _upgraded(task: TaskDeclaration) -> dict[str, Json]:
    if task.uses == "pipeline":
        return upgraded_brief(task.params)
    if task.uses not in tuple(ReadingKind) or not task.params.get("options"):
        return task.params
    known = reader_class(task.params.get("reader", "local"), ReadingKind(task.uses)).model_fields
    return task.params | {"options": {key: value for key, value in task.params["options"].items() if key in known}}
