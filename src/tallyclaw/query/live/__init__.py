"""Databases and clusters, which are queried where they are."""
