"""The parts that the checkers are made of."""
