"""The ready lists of questions. Each is an ordinary file of questions, which a user can copy and change."""

from pathlib import Path

from canon.core.config_files import unknown
from canon.core.errors import ContractError

TITLES = {
    "nda": "Non-disclosure agreements",
    "supplier-contract": "Supplier contracts",
    "due-diligence": "Due diligence",
    "privacy-notice": "Privacy notices",
}


def question_list(name: str) -> Path:
    """The file of a ready list: `nda`, `supplier-contract`, `due-diligence` or `privacy-notice`."""
    if (key := _key(name)) not in TITLES:
        raise ContractError("unknown_list", f"{unknown('list of questions', name, TITLES)}.")
    return Path(__file__).with_name(f"{key}.csv")


def file_or_list(path: Path) -> Path:
    """A bare name stands for a ready list, unless the user has a file of that name."""
    is_bare = len(path.parts) == 1 and not path.suffix
    if is_bare and (not path.exists() or (path.is_dir() and _key(path.name) in TITLES)):
        return question_list(path.name)
    return path


def _key(name: str) -> str:
    return "-".join(name.lower().replace("_", " ").split()).removesuffix("s")
