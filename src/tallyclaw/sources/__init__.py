"""Finding the user's files and reading them into tables."""
