"""The loop, the gate and runs. Nothing here knows about data."""
