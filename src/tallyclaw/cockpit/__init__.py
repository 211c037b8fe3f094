"""One view over our own runs and an OpenClaw gateway's."""
