"""Units of work for the steam generator flows."""
