"""Pipeline traces and run directories, as bijux-canon-agent had them."""
