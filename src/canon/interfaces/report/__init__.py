"""A run as one HTML file that needs nothing else."""

from canon.interfaces.report.page import render
from canon.interfaces.report.templating import templates

__all__ = ["render", "templates"]
