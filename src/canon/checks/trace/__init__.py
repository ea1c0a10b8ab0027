"""The ten checks of a reasoning trace."""
