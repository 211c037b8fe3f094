"""Cleaning a table by a recipe that runs again on the next file."""
