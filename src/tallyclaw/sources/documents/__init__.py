"""Tables and text from PDFs, scans, Word files, HTML and Markdown."""
