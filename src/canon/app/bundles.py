"""Exporting a finished run as a bundle, and verifying a bundle that lies on disk."""

from pathlib import Path
from typing import Protocol

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from canon.app.keys import public_key
from canon.app.outputs import Output
from canon.core.errors import CanonError, ContractError
from canon.export.bundle.archive import InvalidBundleError, check_size, pack
from canon.export.bundle.contents import ATTESTATION, REPORT, attested, record_members, withholding
from canon.export.bundle.review_members import review_members
from canon.export.bundle.signature import Envelope
from canon.export.bundle.verify import Proof, verify_bundle
from canon.review.results import Reviewed
from canon.review.versions import for_outsiders
from canon.store.run import StoredRun


class Renderer(Protocol):
    def __call__(self, run: StoredRun, *, is_internal: bool) -> str: ...


def bundle(run: StoredRun, render: Renderer, key: Ed25519PrivateKey | None = None) -> tuple[bytes, Proof]:
    """The ZIP archive, and what verifying it shows: nothing is handed out that would not verify."""
    if not run.summary.status.is_final:
        raise ContractError(
            "run_unfinished", f"Run {run.run_id} is {run.summary.status}. Finish it first, or send its `canon report`."
        )
    try:
        run = for_outsiders(run)
        members = record_members(run) | review_members(run, Reviewed(run).taken_back())
        members[REPORT] = render(withholding(run, members), is_internal=True).encode()  # The bundle holds all that.
        packed = pack({ATTESTATION: Envelope.around(attested(run, members), key).to_bytes(), **members})
        return packed, verify_bundle(packed, key.public_key() if key else None)
    except InvalidBundleError as error:
        message = f"The record of run {run.run_id} does not verify, so it was not exported. Run: canon validate db"
        raise CanonError("record_damaged", message) from error


def export(run: StoredRun, out: Output, render: Renderer, key: Ed25519PrivateKey | None = None) -> Proof:
    out.check(run)
    packed, proof = bundle(run, render, key)
    out.write(run, lambda: packed)
    return proof


def verify(path: Path, key_path: Path | None) -> Proof:
    key = public_key(key_path) if key_path else None
    if not path.is_file():
        raise ContractError("no_bundle", f"There is no file at {path}. Name the .zip file that `canon export` wrote.")
    check_size(path.stat().st_size)
    return verify_bundle(path.read_bytes(), key)
