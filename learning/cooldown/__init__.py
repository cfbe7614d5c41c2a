"""Predictors for the bodies of a core that have no sensor."""
