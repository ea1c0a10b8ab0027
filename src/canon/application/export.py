"""A finished run as a bundle that an outsider can verify."""

import os
from collections.abc import Callable
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from canon.audit.archive import InvalidBundleError, pack
from canon.audit.bundle import ATTESTATION, REPORT, attested, record_members, withholding
from canon.audit.envelope import Envelope
from canon.audit.proof import Proof, verify_bundle
from canon.core.errors import CanonError, ContractError
from canon.core.faults import commit_point
from canon.core.writing import check_target, replacing
from canon.store.stored import StoredRun

Renderer = Callable[[StoredRun], str]


def bundle(run: StoredRun, render: Renderer, key: Ed25519PrivateKey | None = None) -> tuple[bytes, Proof]:
    """The ZIP archive, and what verifying it shows: nothing is handed out that would not verify."""
    if not run.summary.status.is_final:
        raise ContractError(
            "run_unfinished", f"Run {run.run_id} is {run.summary.status}. Finish it first, or send its `canon report`."
        )
    members = record_members(run)
    members[REPORT] = render(withholding(run, members)).encode()
    packed = pack({ATTESTATION: Envelope.around(attested(run, members), key).to_bytes(), **members})
    try:
        return packed, verify_bundle(packed, key.public_key() if key else None)
    except InvalidBundleError as error:
        message = f"The record of run {run.run_id} does not verify, so it was not exported. Run: canon validate db"
        raise CanonError("record_damaged", message) from error


def export(run: StoredRun, path: Path, render: Renderer, key: Ed25519PrivateKey | None = None) -> Proof:
    """The file appears whole, or not at all."""
    check_target(path, (".zip",))
    packed, proof = bundle(run, render, key)
    with replacing(path) as draft:
        with draft.open("wb") as file:
            file.write(packed)
            file.flush()
            os.fsync(file.fileno())
        commit_point("bundle_written")
    return proof
