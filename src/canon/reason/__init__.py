"""Problem to plan to claims with supports to trace."""

from canon.core.exports import lazy

_NAMES = {
    "engine": ("reason", "Reasoning"),
    "problem": ("ProblemSpec",),
    "plan": ("Plan", "PlanNode", "StepSpec", "ToolRequest"),
    "claims": ("Claim", "ClaimStatus", "ClaimType", "SupportKind", "SupportRef"),
    "trace": (
        *("Trace", "TraceEvent", "TraceEventKind", "StepOutput", "EvidenceRef"),
        *("ToolCall", "ToolResult", "ToolDescriptor", "RuntimeDescriptor"),
    ),
    "checks.structure": ("validate_plan", "validate_trace"),
    "report": ("VerificationCheck", "VerificationReport", "validate_verification_report"),
    "identity": ("__version__", "canonical_dumps", "fingerprint_bytes", "fingerprint_obj", "stable_id"),
}

__all__ = [name for names in _NAMES.values() for name in names]
__getattr__ = lazy(__name__, **{name: home for home, names in _NAMES.items() for name in names})
