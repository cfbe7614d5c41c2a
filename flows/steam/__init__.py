"""The steam generator flows."""
