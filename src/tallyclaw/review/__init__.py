"""Reviews: a checklist by code, a look in a browser, and a second model with a fresh context."""
