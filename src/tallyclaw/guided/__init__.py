"""How a model that cannot call tools still does the work."""
