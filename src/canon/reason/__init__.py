"""Problem to plan to claims with supports to trace."""
