"""Results, and the check of an answer's figures against them."""
