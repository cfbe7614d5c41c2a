"""The U-tube steam generator: water, correlations, balances and their solution."""
