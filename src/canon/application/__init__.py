"""One file per use case, and the only place that wires the floors together."""
