"""What is made from the record for others to read. Nothing here is stored."""
