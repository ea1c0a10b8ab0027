"""A problem, its plan and its trace: the vocabulary of `canon.reason` and of its run directories."""
