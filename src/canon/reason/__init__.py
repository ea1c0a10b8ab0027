"""Problem to plan to claims with supports to trace."""

from canon.core.exports import lazy

_NAMES = {
    "compat.reason.engine": ("reason",),
    "compat.reason.trace_builder": ("Reasoning",),
    "record.v1.problem": ("ProblemSpec",),
    "record.v1.plan": ("Plan", "PlanNode", "StepSpec", "ToolRequest"),
    "record.claims": ("ClaimStatus",),
    "record.v1.claims": ("Claim", "ClaimType", "SupportKind", "SupportRef"),
    "record.v1.trace": (
        *("Trace", "TraceEvent", "TraceEventKind", "StepOutput", "EvidenceRef"),
        *("ToolCall", "ToolResult", "ToolDescriptor", "RuntimeDescriptor"),
    ),
    "record.v1.structure": ("validate_plan", "validate_trace"),
    "compat.reason.report": ("VerificationCheck", "VerificationReport", "validate_verification_report"),
    "compat.reason.identity": ("__version__", "canonical_dumps", "fingerprint_bytes", "fingerprint_obj", "stable_id"),
}

__all__ = [name for names in _NAMES.values() for name in names]
__getattr__ = lazy(__name__, **{name: home for home, names in _NAMES.items() for name in names})
