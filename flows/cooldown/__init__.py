"""The cooldown flows."""
