"""The directory that `agent run` leaves."""
