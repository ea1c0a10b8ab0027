"""Words, quantities and negation: what readers and ranking know of language."""
