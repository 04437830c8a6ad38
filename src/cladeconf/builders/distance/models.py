"""Evolutionary distances as formulas in the shares of sites at which two sequences differ.

All but the determinant ones are sums of terms ``factor * -log(1 - x)``, where x is linear in those
shares. With gamma rates of shape a, ``-log(1 - x)`` becomes ``a * ((1 - x) ** (-1 / a) - 1)``.
"""

import re
from dataclasses import dataclass

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.errors import InputError
from cladeconf.formats.model_names import model_key
from cladeconf.formats.substitution import split_model

HAMMING, LOGARITHMS, LOGDET, PARALINEAR = range(4)

NAMES = {
    "dna": ("TN93", "hamming", "JC", "F81", "K80", "F84", "LogDet", "paralinear"),
    "protein": ("Poisson", "hamming", "F81"),
    "discrete": ("hamming", "MK"),
}
"""The models of each type of data; the first is the default."""
DEFAULT_SHAPE = 1.0


@dataclass(frozen=True)
class DistanceModel:
    """A model for data with a number of states, and the gamma shape; 0 for equal rates."""

    name: str
    n_states: int
    shape: float = 0.0

    @classmethod
    def parse(cls, text: str | None, data_type: str, n_states: int) -> "DistanceModel":
        """Return the model that a name such as ``TN93+G{0.5}`` stands for."""
        allowed = {name.lower(): name for name in NAMES[data_type]}
        (name, rates), *suffixes = split_model(str(text or NAMES[data_type][0]).upper())
        if suffixes[:1] == [("F", None)]:
            del suffixes[0]
        only_gamma = all(re.fullmatch(r"G\d*", suffix) for suffix, _ in suffixes)
        key = model_key(name)
        if key == "jc" and data_type != "dna":
            key = "poisson" if data_type == "protein" else "mk"
        if key not in allowed or rates is not None or len(suffixes) > 1 or not only_gamma:
            raise InputError(
                f"model: {text!r} is no distance for {data_type} data. Choose from "
                f"{', '.join(allowed.values())}, with +G{{shape}} for gamma rates."
            )
        model = cls(allowed[key], max(n_states, 2))
        if not suffixes:
            return model
        try:
            shape = float(suffixes[0][1] or DEFAULT_SHAPE)
        except ValueError:
            shape = np.nan
        if model.form != LOGARITHMS or not 0.01 <= shape <= 1000:
            raise InputError(
                f"model: in {text!r}, +G needs a shape from 0.01 to 1000, as in JC+G{{0.5}}, and "
                "does not go with hamming, LogDet or paralinear."
            )
        return cls(model.name, model.n_states, shape)

    def __str__(self) -> str:
        return f"{self.name}+G{{{self.shape:g}}}" if self.shape else self.name

    @property
    def form(self) -> int:
        forms = {"hamming": HAMMING, "LogDet": LOGDET, "paralinear": PARALINEAR}
        return forms.get(self.name, LOGARITHMS)

    def statistics(self) -> Ints:
        """Return, for each count that the formula needs, the pairs of states that add to it."""
        first, second = np.indices((self.n_states, self.n_states))
        differ = first != second
        if self.form in (LOGDET, PARALINEAR):
            return np.eye(16, dtype=np.int32).reshape(16, 4, 4)
        # In ACGT, the purines are even and the pyrimidines odd.
        transversion = (first + second) % 2 == 1
        transition = differ & ~transversion
        tables = {
            "K80": [transition, transversion],
            "F84": [transition, transversion],
            "TN93": [transition & (first % 2 == 0), transition & (first % 2 == 1), transversion],
        }
        return np.array(tables.get(self.name, [differ]), dtype=np.int32)

    def terms(self, frequencies: Floats) -> Floats:
        """Return each term's slopes in the shares and then its factor, for each replicate.

        ``frequencies`` has the shape (states, replicates), and the result
        (terms, shares + 1, replicates).
        """
        one = np.ones(frequencies.shape[1])
        if self.name == "K80":
            rows = [[2 * one, one, one / 2], [0 * one, 2 * one, one / 4]]
        elif self.name in ("F84", "TN93"):
            a, c, g, t = np.maximum(frequencies, 1e-9)
            r, y = a + g, c + t
            ag, ct, across = 2 * a * g / r, 2 * c * t / y, 2 * r * y
            rest = across - ag * y - ct * r
            rows = [
                [1 / ag, 0 * one, 1 / (2 * r), ag],
                [0 * one, 1 / ct, 1 / (2 * y), ct],
                [0 * one, 0 * one, 1 / across, rest],
            ]
            if self.name == "F84":
                both = ag + ct
                slope = (ag * y + ct * r) / (both * across)
                rows = [[1 / both, slope, both], [0 * one, 1 / across, rest]]
        else:
            limit = one - 1 / self.n_states
            if self.name == "F81":
                limit = np.maximum(1 - np.sum(frequencies**2, axis=0), 1e-9)
            rows = [[1 / limit, limit]]
        return np.array(rows, dtype=np.float32)
