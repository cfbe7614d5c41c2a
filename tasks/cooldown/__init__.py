"""Units of work for the cooldown flows."""
