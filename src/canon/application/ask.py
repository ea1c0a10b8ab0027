"""`ask` and `check` are shorthand: they declare a flow from the preset, and run it as `run` does."""

from canon.application.binding import read_data
from canon.application.options import Options
from canon.application.plan import plan_flow
from canon.application.preset import POLICY, PRESET, Inquiry, declare
from canon.application.run import Request, run_flow
from canon.core.errors import ContractError
from canon.runtime.policy import VerificationPolicy
from canon.store.stored import StoredRun


def inquire(inquiry: Inquiry, options: Options, policy: VerificationPolicy | None = None) -> StoredRun:
    if not inquiry.subjects:
        column = inquiry.column
        raise ContractError(f"bad_{column}", f"Give at least one {column}, or a file of them with --{column}s.")
    inquiry.chosen_reader()  # A mistyped reader is refused before a large folder is read.
    data = read_data(inquiry.docs, inquiry.include, inquiry.exclude, options)
    plan = plan_flow(declare(inquiry, data, options.tenant()))
    return run_flow(Request(plan, policy or POLICY, preset=PRESET), options, data)
