"""Turns a p-value into a verdict."""

from cladeconf.measures import MEASURES, Kind, Value


def verdict(measure: str, value: Value, level: float) -> dict[str, bool]:
    """Say whether a hypothesis is rejected, and whether it is supported."""
    supported = MEASURES[measure].kind is Kind.CORRECTION and value.reaches(1 - level)
    return {"rejected": value.is_below(level), "supported": supported}
