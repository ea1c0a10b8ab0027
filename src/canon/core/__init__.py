"""What every floor shares: canonical JSON, content ids, errors, settings and the recorded call."""
