"""The authority: manifest, policy, planner, executor, budgets, events, gates and arbitration."""
