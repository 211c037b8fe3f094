"""Running an answer or a report again, on the same data or on new, with no model."""
