"""Chat apps: one core that does the work, and a thin adapter for each."""
