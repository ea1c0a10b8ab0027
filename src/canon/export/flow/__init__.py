"""A flow's plan and run in the shapes of bijux-canon-runtime."""
