"""Everything kept in the home folder: SQLite, the event log and files by hash."""
