"""Problem to plan to claims with supports to trace."""

from canon.core.exports import lazy

_NAMES = {
    "interfaces.python_layers": ("reason",),
    "reason.traces": ("Reasoning",),
    "record.reasoning.problem": ("ProblemSpec",),
    "record.reasoning.plan": ("Plan", "PlanNode", "StepSpec", "ToolRequest"),
    "record.claims": ("ClaimStatus",),
    "record.reasoning.claims": ("Claim", "ClaimType", "SupportKind", "SupportRef"),
    "record.reasoning.trace": (
        *("Trace", "TraceEvent", "TraceEventKind", "StepOutput", "EvidenceRef"),
        *("ToolCall", "ToolResult", "ToolDescriptor", "RuntimeDescriptor"),
    ),
    "checks.trace.structure": ("validate_plan", "validate_trace"),
    "reason.verification": ("VerificationCheck", "VerificationReport", "validate_verification_report"),
}

__all__ = [name for names in _NAMES.values() for name in names]
__getattr__ = lazy(__name__, **{name: home for home, names in _NAMES.items() for name in names})
