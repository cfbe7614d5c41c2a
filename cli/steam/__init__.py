"""The `hotleg sg` commands."""
