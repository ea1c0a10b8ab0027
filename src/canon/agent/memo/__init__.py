"""A memo on a review: what was found, put in order and into sentences, each verified against the results."""
