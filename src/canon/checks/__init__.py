"""Checks give findings, and arbitration decides on them. Both are pure functions of records and bytes."""
