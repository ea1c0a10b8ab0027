"""What is stored: documents, plans, policies, events, claims and findings, and how they are read back."""
