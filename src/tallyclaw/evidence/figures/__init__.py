"""The figure check: code alone decides whether each number in a text came from a query."""
