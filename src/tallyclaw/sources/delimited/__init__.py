"""CSV and its kin, as they are really saved."""
