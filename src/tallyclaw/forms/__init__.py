"""Filling forms, and reading them back."""
