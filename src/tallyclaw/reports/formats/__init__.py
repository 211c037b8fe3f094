"""Each file that a report can become."""
