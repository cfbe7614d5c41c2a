"""Files and reports of the steam generator flows."""
