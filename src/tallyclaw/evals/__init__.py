"""Scoring answers against suites of questions with known answers."""
