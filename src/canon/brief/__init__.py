"""Roles under one lifecycle, which turn documents and a goal into a cited brief."""
