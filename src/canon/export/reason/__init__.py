"""The directory that `reason run` leaves."""
