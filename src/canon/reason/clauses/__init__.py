"""Kinds of clause: which one a question means, where a contract has it, and what it says there."""
