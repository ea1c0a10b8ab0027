"""Fetching the default models ahead of time, for work offline."""

from pathlib import Path

from canon.core.progress import Progress
from canon.providers.catalog import DEFAULTS, Model
from canon.providers.hub import pull


def pull_models(progress: Progress) -> dict[str, tuple[Model, Path]]:
    return {role: (model, pull(model, progress)) for role, model in DEFAULTS.items()}
