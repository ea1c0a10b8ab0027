"""Roles, their lifecycle, convergence, and the pipeline's result and trace."""
