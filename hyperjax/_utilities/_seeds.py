"""Seeds: an integer or a JAX key, for JAX's generator or for NumPy's."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, UInt32

from hyperjax._utilities._arrays import array_module, require_host


def seed_words(seed: Any) -> UInt32[Array, "2"]:
    """Return the seed as two 32-bit words. The integer n and `jax.random.key(n)` give the same."""
    if isinstance(seed, jax.Array) and jnp.issubdtype(seed.dtype, jax.dtypes.prng_key):
        seed = jax.random.key_data(seed)[..., -2:]
    xp = array_module(seed)
    words = xp.asarray(seed)
    if words.dtype == np.uint32 and words.shape == (2,):
        return words
    if words.dtype.kind not in "iu" or words.shape != ():
        raise TypeError(f"seed must be an integer or one JAX key, but is {seed!r}")
    return xp.stack([words >> 16 >> 16, words]).astype(np.uint32)


def generator(seed: Any) -> np.random.Generator:
    require_host("this", seed)
    return np.random.default_rng(np.asarray(seed_words(seed)))
