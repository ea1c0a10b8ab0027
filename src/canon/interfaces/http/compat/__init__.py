"""The routes of bijux-canon's three services."""
