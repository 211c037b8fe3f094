"""Processes that see a few folders and no network, and the guard on our own outgoing requests."""
