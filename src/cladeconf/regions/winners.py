"""The region in which the largest of several linear scores belongs to a given set.

It is a union of convex cones: the region of a tree, of a clade, and of a polyhedron.
"""

from dataclasses import dataclass, replace

import numpy as np

from cladeconf.arrays import Bools, Floats, Ints
from cladeconf.jit import kernel, larger, step, vector_kernel, vector_step
from cladeconf.regions.base import Noise, Region

# A score this many standard deviations behind another does not win.
IRRELEVANT = 4.5


def difference_spreads(covariance: Floats) -> Floats:
    """Return the standard deviation of the difference between each two scores."""
    variances = np.diag(covariance)
    return np.sqrt(np.maximum(variances[:, None] + variances - 2 * covariance, 0))


def nearest_win(scores: Floats, covariance: Floats, spreads: Floats, winner: int) -> Floats:
    """Return the nearest scores, in the metric of their covariance, at which one is the largest."""
    rivals = np.flatnonzero(np.arange(len(scores)) != winner)
    duals = _project(scores[None], covariance, spreads, np.array([winner]), rivals)[0]
    active = np.flatnonzero(duals)
    nearest: Floats = scores + duals[active] @ covariance[active]
    return nearest


@dataclass(frozen=True, eq=False)
class Winners(Region):
    """The points t at which the largest of ``offsets + loadings @ t`` is a member's."""

    offsets: Floats
    loadings: Floats
    members: Bools
    covariance: Floats
    spreads: Floats

    @classmethod
    def of(cls, offsets: Floats, loadings: Floats, members: Bools) -> "Winners":
        """Make the region from its scores."""
        covariance = loadings @ loadings.T
        return cls(offsets, loadings, members, covariance, difference_spreads(covariance))

    def _scores(self, points: Floats) -> Floats:
        scores: Floats = self.offsets + points @ self.loadings.T
        return scores

    def contains(self, points: Floats) -> Bools:
        scores = self._scores(points).T
        inside: Bools = scores[self.members].max(axis=0) >= scores[~self.members].max(axis=0)
        return inside

    def step_in(self, rng: np.random.Generator, points: Floats) -> Floats:
        sides = np.flatnonzero(self.members), np.flatnonzero(~self.members)
        return _project(self._scores(points), self.covariance, self.spreads, *sides) @ self.loadings

    def step_out(self, rng: np.random.Generator, points: Floats) -> Floats:
        return replace(self, members=~self.members).step_in(rng, points)

    def prepared(self, draws: Floats) -> Noise:
        return Noise(draws, self.loadings.astype(np.float32) @ draws.astype(np.float32).T)

    def contains_around(self, centres: Floats, noise: Noise, spreads: Floats) -> Bools:
        # A union of regions cannot prepare the noise for each of them.
        effects = noise.effects if len(noise.effects) else self.prepared(noise.draws).effects
        scores = self.offsets + centres.astype(np.float32) @ self.loadings.T.astype(np.float32)
        return _member_wins(scores, effects, spreads, self.members, self.spreads)

    def faces_at(self, point: Floats) -> int:
        scores = self._scores(point)
        behind = scores.max() - scores
        return int(np.count_nonzero(behind <= 1e-6 * self.spreads[scores.argmax()])) - 1


@vector_kernel
def _member_wins(
    scores: Floats, changes: Floats, factors: Floats, members: Bools, spreads: Floats
) -> Bools:
    n_draws, n_scores = changes.shape[1], scores.shape[1]
    wins = np.empty((len(factors), len(scores), n_draws), dtype=np.bool_)
    best = np.empty((2, n_draws), dtype=np.float32)
    contenders, levels = np.empty(n_scores + 3, np.uint32), np.empty(n_scores + 3, np.float32)
    behind, near = np.empty(n_scores), np.empty(n_scores + 1, dtype=np.uint32)
    sides = np.flatnonzero(~members), np.flatnonzero(members)
    for point in range(len(scores)):
        own = scores[point]
        rival, member = _leader(own, sides[0]), _leader(own, sides[1])
        from_rival, from_member = spreads[rival], spreads[member]
        for k in range(n_scores):
            behind[k] = larger(
                (own[rival] - own[k]) / (from_rival[k] + 1e-30),
                (own[member] - own[k]) / (from_member[k] + 1e-30),
            )
        n_near, farthest = 0, IRRELEVANT * factors.max()
        for k in range(n_scores):
            near[n_near] = k
            n_near += behind[k] < farthest
        for scale in range(len(factors)):
            for side in range(2):
                count = 0
                for place in range(n_near):
                    j = near[place]
                    # Relative to a leader, so that single precision is ample.
                    contenders[count], levels[count] = j, (own[j] - own[rival]) / factors[scale]
                    count += (members[j] == side) & (behind[j] < IRRELEVANT * factors[scale])
                largest_scores(changes, contenders, levels, count, best[side])
            for b in range(n_draws):
                wins[scale, point, b] = best[1, b] >= best[0, b]
    return wins


@vector_step
def _leader(scores: Floats, among: Ints) -> int:
    leader, best = among[0], scores[among[0]]
    for place in range(len(among)):
        if scores[among[place]] > best:
            leader, best = among[place], scores[among[place]]
    return int(leader)


@vector_step
def largest_scores(changes: Floats, rows: Ints, levels: Floats, count: int, out: Floats) -> None:
    """Find the largest of level + change in each column, four rows at a time.

    ``rows`` and ``levels`` need room for three more than their ``count``.
    """
    for b in range(len(out)):
        out[b] = -1e30
    for i in range(count, count + 3):
        rows[i], levels[i] = 0, -1e30
    for i in range(0, count, 4):
        p, q, r, s = (
            changes[rows[i]],
            changes[rows[i + 1]],
            changes[rows[i + 2]],
            changes[rows[i + 3]],
        )
        lp, lq, lr, ls = levels[i], levels[i + 1], levels[i + 2], levels[i + 3]
        for b in range(len(out)):
            out[b] = max(out[b], max(max(lp + p[b], lq + q[b]), max(lr + r[b], ls + s[b])))


@kernel
def _project(
    scores: Floats, covariance: Floats, spreads: Floats, members: Ints, rivals: Ints
) -> Floats:
    """Return, for each point, the weights on the loadings that make its shortest step in."""
    duals = np.zeros(scores.shape)
    n = len(rivals)
    bounds, gaps, scalings = np.empty(len(members)), np.empty(n), np.empty(n)
    passive, multipliers = np.empty(n, dtype=np.int64), np.empty(n)
    rows, cholesky, work = np.empty((n, n)), np.empty((n, n)), np.empty(n)
    for point in range(len(scores)):
        for i in range(len(members)):
            bounds[i] = _gaps(scores[point], spreads, members[i], rivals, gaps, scalings)
        shortest = np.inf
        while True:
            # No cone is nearer than its farthest face.
            i = int(bounds.argmin())
            if bounds[i] >= shortest:
                break
            member, bounds[i] = members[i], np.inf
            bound = _gaps(scores[point], spreads, member, rivals, gaps, scalings)
            if bound <= 0:
                shortest = 0.0
                break
            for j in range(n):
                gaps[j] /= bound
            size, slack = _least_distance(
                covariance,
                member,
                rivals,
                gaps,
                scalings,
                passive,
                multipliers,
                rows,
                cholesky,
                work,
            )
            if slack > 1e-12 and bound * np.sqrt(1 / slack - 1) < shortest:
                shortest = bound * np.sqrt(1 / slack - 1)
                duals[point] = 0
                for p in range(size):
                    weight = multipliers[p] * scalings[passive[p]] * bound / slack
                    duals[point, member] += weight
                    duals[point, rivals[passive[p]]] -= weight
        if shortest == np.inf:
            duals[point] = np.nan
    return duals


@step
def _gaps(
    scores: Floats, spreads: Floats, member: int, rivals: Ints, gaps: Floats, scalings: Floats
) -> float:
    """Fill in the distance to each face of a member's cone, and return the largest."""
    largest = -np.inf
    for j in range(len(rivals)):
        spread, lead = spreads[member, rivals[j]], scores[rivals[j]] - scores[member]
        # A face that cannot move is either no constraint, or impossible to reach.
        scalings[j] = 1 / spread if spread > 0 else 0.0
        gaps[j] = lead * scalings[j]
        largest = max(largest, np.inf if spread == 0 and lead > 0 else gaps[j])
    return largest


@step
def _least_distance(
    covariance: Floats,
    member: int,
    rivals: Ints,
    gaps: Floats,
    scalings: Floats,
    passive: Ints,
    multipliers: Floats,
    rows: Floats,
    cholesky: Floats,
    work: Floats,
) -> tuple[int, float]:
    """Minimise |t| with A t >= gaps, by non-negative least squares (Lawson & Hanson 1974).

    ``rows`` holds the rows of A A' + gaps gaps' for the passive faces. Return the number of those,
    and 1 - gaps . multipliers, which is 1 / (1 + |t|^2), or 0 if there is no solution.
    """
    n, size, factored = len(rivals), 0, 0
    for _ in range(3 * n + 10):
        for j in range(n):
            work[j] = gaps[j]
        for p in range(size):
            for j in range(n):
                work[j] -= multipliers[p] * rows[p, j]
        worst = 0
        for j in range(n):
            if work[j] > work[worst]:
                worst = j
        if work[worst] < 1e-11 or size == n:
            break
        own, other = covariance[member], covariance[rivals[worst]]
        shared = own[member] - own[rivals[worst]]
        for j in range(n):
            product = (shared - own[rivals[j]] + other[rivals[j]]) * scalings[worst] * scalings[j]
            rows[size, j] = product + gaps[worst] * gaps[j]
        passive[size], multipliers[size] = worst, 0.0
        size += 1
        while True:
            _solve(rows, passive, gaps, size, factored, cholesky, work)
            share, leaving, factored = 1.0, -1, size
            for p in range(size):
                if work[p] <= 0 and multipliers[p] <= share * (multipliers[p] - work[p]):
                    share, leaving = multipliers[p] / (multipliers[p] - work[p] + 1e-300), p
            for p in range(size):
                multipliers[p] += share * (work[p] - multipliers[p])
            if leaving < 0:
                break
            size, factored = size - 1, leaving
            passive[leaving], multipliers[leaving] = passive[size], multipliers[size]
            for j in range(n):
                rows[leaving, j] = rows[size, j]
    slack = 1.0
    for p in range(size):
        slack -= gaps[passive[p]] * multipliers[p]
    return size, slack


@step
def _solve(
    rows: Floats, passive: Ints, gaps: Floats, size: int, factored: int, lower: Floats, out: Floats
) -> None:
    """Solve the passive faces' equations, extending a Cholesky factor of the first few."""
    for p in range(factored, size):
        for q in range(p + 1):
            total = rows[p, passive[q]]
            for k in range(q):
                total -= lower[p, k] * lower[q, k]
            lower[p, q] = total / lower[q, q] if q < p else np.sqrt(max(total, 1e-15))
    for p in range(size):
        total = gaps[passive[p]]
        for k in range(p):
            total -= lower[p, k] * out[k]
        out[p] = total / lower[p, p]
    for p in range(size - 1, -1, -1):
        for k in range(p + 1, size):
            out[p] -= lower[k, p] * out[k]
        out[p] /= lower[p, p]
