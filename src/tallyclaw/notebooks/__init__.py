"""Python for a chat: its kernel, its notebooks, and the results that its cells give."""
