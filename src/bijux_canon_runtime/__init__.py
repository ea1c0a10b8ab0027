"""Import paths kept for programs written against bijux-canon-runtime. Re-exports only."""
