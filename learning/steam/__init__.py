"""Networks that answer any steam generator question from solved cases."""
