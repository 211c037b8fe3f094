"""The tables in scope, and read-only queries over them."""
