"""Estimators as problems: from weights on the units to the hypotheses that hold."""
