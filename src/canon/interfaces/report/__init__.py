"""A run as one HTML file that needs nothing else."""

from canon.interfaces.report.page import render

__all__ = ["render"]
