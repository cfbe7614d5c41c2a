"""Files and reports of the cooldown flows."""
