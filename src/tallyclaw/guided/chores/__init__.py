"""Recipes for requests that make a file. Each `recipe` gives None for a request that is not its own."""
