"""One file for each use case, and the only place that wires the floors together."""
