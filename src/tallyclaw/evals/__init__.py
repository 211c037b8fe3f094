"""Suites of questions with known answers, and how a run's result is scored against them."""
