"""Carrying out a plan: the run loop, the gate for effects, budgets, and the judgement on each step."""
