"""Runs of a model with their parameters and metrics, in a store that MLflow opens."""
