"""The names of the methods, and their options."""

from dataclasses import KW_ONLY, dataclass, fields

from cladeconf.errors import InputError
from cladeconf.theory.checks import check_between, check_count, finite

_OPTIONS = {
    "bp": ("scale",),
    "au": ("k",),
    "au2": (),
    "efron": ("projection_u",),
    "dbp": ("scale", "outer_scale", "projection_u"),
    "dau": ("secant", "projection_u"),
    "iterated": ("k",),
    "distance": ("projection_u",),
    "chi2": (),
    "normal": (),
}
METHODS = tuple(_OPTIONS)
SCALE_RANGE = (0.1, 10.0)
MAX_K = 4


@dataclass(frozen=True)
class Method:
    """A way to get a p-value for a region H. Where no option is needed, the name alone will do.

    Below, ``m`` is the boundary point nearest to the data ``y``, ``d`` their distance (negative
    inside H), ``Y* ~ N(y, s I)`` and ``Y+ ~ N(m, t I)``.

    ============ ==========================================================================
    ``bp``       ``BP_s = P(Y* in H)``
    ``au``       AU_k: ``sqrt(s) z(BP_s)`` at s = -1, by k Taylor terms at s = 1 [3]_
    ``au2``      AU_2, the classical AU test
    ``efron``    ``z = z(BP at y) - 2 z(BP at m)``, the two-level bootstrap [1]_
    ``dbp``      ``DBP_s = P(BP_s at Y+ <= BP_s at y)``, the double bootstrap [2]_
    ``dau``      ``z(DBP_s)`` at s = -1, by its tangent at s = 1 [4]_
    ``iterated`` BP at k = 1; level k + 1 treats level k as DBP treats BP [3]_
    ``distance`` ``P(d at Y+ >= d at y)``, the confidence level by distance [1]_
    ``chi2``     ``d**2`` against chi-square with the dimension of y; 1 inside H
    ``normal``   ``z = d``
    ============ ==========================================================================

    Parameters
    ----------
    name
        One of the above.
    scale
        The variance s of the (inner) bootstrap, 0.1 to 10. For ``bp`` and ``dbp``.
    outer_scale
        The variance t of the outer bootstrap, 0.1 to 10. For ``dbp``.
    k
        1 to 4. For ``au`` and ``iterated``.
    secant
        Take the slope between s = 0.5 and 1.5, as a simulation must. For ``dau``.
    projection_u
        Resample from the boundary point with this first coordinate instead of from ``m``.
        For ``efron``, ``dbp``, ``dau`` and ``distance``.

    References
    ----------
    .. [1] Efron, Halloran & Holmes (1996), Bootstrap confidence levels for phylogenetic trees.
    .. [2] Efron & Tibshirani (1998), The problem of regions.
    .. [3] Shimodaira (2008), Testing regions with nonsmooth boundaries via multiscale bootstrap.
    .. [4] Shimodaira (2014), Higher-order accuracy of multiscale-double bootstrap for testing
       regions.
    """

    name: str
    _: KW_ONLY
    scale: float = 1.0
    outer_scale: float = 1.0
    k: int = 3
    secant: bool = False
    projection_u: float | None = None

    def __post_init__(self) -> None:
        _check_name(self.name, METHODS)
        check_between("scale", self.scale, *SCALE_RANGE)
        check_between("outer_scale", self.outer_scale, *SCALE_RANGE)
        check_count("k", self.k, MAX_K)
        if self.projection_u is not None and finite("projection_u", self.projection_u).ndim:
            raise InputError(f"projection_u must be one number, not {self.projection_u!r}.")
        for option in fields(self)[1:]:
            is_set = getattr(self, option.name) != option.default
            if is_set and option.name not in _OPTIONS[self.name]:
                raise InputError(f"The method {self.name} has no option {option.name}.")


def as_method(method: str | Method, offered: tuple[str, ...] = METHODS) -> Method:
    """Return the method in full, with ``au2`` spelled as ``au`` with k = 2."""
    _check_name(method.name if isinstance(method, Method) else method, offered)
    method = method if isinstance(method, Method) else Method(method)
    return Method("au", k=2) if method.name == "au2" else method


def _check_name(name: str, offered: tuple[str, ...]) -> None:
    if name not in offered:
        raise InputError(f"The method must be one of {', '.join(offered)}, not {name!r}.")
