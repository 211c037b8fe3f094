"""A local-first data agent that checks every figure against its query."""
