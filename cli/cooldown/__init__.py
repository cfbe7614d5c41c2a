"""The `hotleg cooldown` commands."""
