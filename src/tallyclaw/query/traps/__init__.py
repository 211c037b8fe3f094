"""What makes a valid query wrong. Each trap is asked of the data, so a clean query gets no warning."""
