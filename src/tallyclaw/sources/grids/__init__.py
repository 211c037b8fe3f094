"""From a grid of text to tables. A CSV, a sheet and a page's table all come this way."""
