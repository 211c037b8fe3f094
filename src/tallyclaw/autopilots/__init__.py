"""Work that starts by itself: what an autopilot is, when it is due, and what it has to tell."""
