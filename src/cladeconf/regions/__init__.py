"""Regions of a parameter space, for `cladeconf.region_test`.

Combine them with ``|`` (union), ``&`` (intersection) and ``~`` (complement).
"""

from cladeconf.regions.base import Region
from cladeconf.regions.shapes import Ball, HalfSpace, Indicator, Polyhedron, Surface

__all__ = ["Ball", "HalfSpace", "Indicator", "Polyhedron", "Region", "Surface"]
