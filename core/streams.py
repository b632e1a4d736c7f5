"""Keyed randomness: a draw depends on what it is for, never on the draws before it."""

import hashlib
from collections.abc import Sequence

import numpy as np


def fingerprint(*parts: str | int) -> str:
    """A stable hex name for the parts. `hash()` would vary by process."""
    return hashlib.blake2b("\x1f".join(map(str, parts)).encode(), digest_size=8).hexdigest()


def key(seed: int, purpose: str, *ids: str | int) -> int:
    """A 63-bit key, for the draws that kernels make per agent."""
    return int(fingerprint(seed, purpose, *ids), 16) >> 1


def stream(seed: int, purpose: str, *ids: str | int) -> np.random.Generator:
    return np.random.default_rng(key(seed, purpose, *ids))


def pick(luck: np.random.Generator, options: Sequence[str]) -> str:
    """What `luck.choice` would draw, without making an array of the options."""
    return options[int(luck.integers(len(options)))]
