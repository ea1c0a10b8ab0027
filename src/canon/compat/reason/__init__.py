"""Reasoning traces and run directories, as bijux-canon-reason had them."""
