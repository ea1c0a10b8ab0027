"""`execute_flow`, and the views of a run that bijux-canon-runtime gave."""
