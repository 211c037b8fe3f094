"""Reports: one document, bound to its results, that is checked, reviewed, published and replayed."""
