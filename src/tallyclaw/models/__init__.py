"""The one exit that every model request passes, and the providers behind it."""
