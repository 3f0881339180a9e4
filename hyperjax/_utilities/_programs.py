"""A `jit` that keeps only its latest programs.

JAX's own keeps thousands, and a solver's takes megabytes. That adds up where every call is new, as
with a user's function that changes, or with vectors of ever different lengths.
"""

from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from typing import Any

import jax

KEPT = 64


def recent_jit(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compile the function once for each structure and set of shapes of its first argument."""

    @lru_cache(maxsize=KEPT)
    def compiled(key: Hashable) -> Callable[..., Any]:
        # JAX drops what it has compiled for a function once nothing else refers to that.
        return jax.jit(wraps(function)(lambda *args: function(*args)), **options)

    @wraps(function)
    def call(*args: Any) -> Any:
        leaves, structure = jax.tree.flatten(args[0])
        return compiled((structure, *[getattr(leaf, "shape", ()) for leaf in leaves]))(*args)

    return call


def recomputed(rule: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a derivative's rule so that reverse mode keeps only its arguments, as one program."""
    compiled = recent_jit(jax.checkpoint(rule, prevent_cse=False))
    # Under `jax_remat3`, JAX cannot transpose a checkpoint that lies within a derivative's rule.
    return lambda *args: (rule if jax.config.values.get("jax_remat3") else compiled)(*args)
