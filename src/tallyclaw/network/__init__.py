"""Pages, data files, APIs and search on the web. All of it is off until the owner turns it on."""
