"""Models behind an HTTP API, through pydantic-ai."""
