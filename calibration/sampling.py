"""Random streams, and rows that stand for a normal observation."""

import zlib

import numpy as np


def stream(*case):
    """Return a case's own generator, so that adding or skipping one changes no other."""
    return np.random.default_rng(zlib.crc32(" ".join(map(str, case)).encode()))


def new_seed(rng):
    return int(rng.integers(2**31))


def standard_rows(rng, n_rows, dimension):
    """Return rows whose resampled sum has mean 0, unit covariance and no skewness, exactly."""
    half = rng.normal(size=(n_rows // 2, dimension))
    return np.linalg.qr(np.vstack([half, -half]))[0]
