"""Starts autopilots when they are due, sees their runs through, and delivers what they found."""
