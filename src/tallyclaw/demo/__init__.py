"""Small seeded tables, and questions to ask of them."""
