"""The shapes of bijux-canon, made from the record when someone asks for one. Nothing below imports this."""
