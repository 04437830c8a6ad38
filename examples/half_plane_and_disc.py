"""BP is right for a flat boundary, and too sure for one that curves away from the data."""

from cladeconf import region_test
from cladeconf.regions import Ball, HalfSpace

for name, rival in (("half-plane", HalfSpace([1, 0], 3)), ("disc", Ball(radius=3))):
    result = region_test([4.5, 0], ~rival, measures="bp,distance", replicates=2_000_000, seed=1)
    print(f"outside the {name}: BP {result.bp:.3f}, confidence by distance {result.distance:.3f}")
