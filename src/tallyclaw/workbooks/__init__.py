"""Writing workbooks, and editing copies of the user's."""
