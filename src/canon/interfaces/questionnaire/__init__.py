"""A customer's questionnaire, filled in and fit to send back. What is doubtful is told to the sender alone."""
