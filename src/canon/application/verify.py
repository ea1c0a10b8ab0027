"""Verifying a bundle that lies on disk."""

from pathlib import Path

from canon.application.keys import public_key
from canon.audit.archive import check_size
from canon.audit.proof import Proof, verify_bundle
from canon.core.errors import ContractError


def verify(path: Path, key_path: Path | None) -> Proof:
    key = public_key(key_path) if key_path else None
    if not path.is_file():
        raise ContractError("no_bundle", f"There is no file at {path}. Name the .zip file that `canon export` wrote.")
    check_size(path.stat().st_size)
    return verify_bundle(path.read_bytes(), key)
