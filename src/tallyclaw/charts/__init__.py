"""Charts bound to a result."""
