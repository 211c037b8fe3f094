"""Writing documents from Markdown."""
