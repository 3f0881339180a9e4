"""The blockmodel that users hold."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal

import equinox as eqx
import jax
import numpy as np
from jaxtyping import Array, Float, Int

from hyperjax._utilities import concrete, generator, require_host
from hyperjax.blockmodel._detectability import Branching, Spectrum
from hyperjax.blockmodel._families._affinity import Affinity
from hyperjax.blockmodel._numbers import (
    as_degrees,
    as_proportions,
    normalised,
    real,
    require,
    rounding,
    stored,
    vector,
    whole_number,
    working,
)
from hyperjax.blockmodel._sampling._sample import sample
from hyperjax.networks import BySize, Hypergraph


@contextmanager
def _full_precision() -> Iterator[None]:
    """Multiply matrices in full precision. Accelerators otherwise keep about three digits."""
    with jax.default_matmul_precision("highest"):
        yield


class Blockmodel(eqx.Module):
    """The hypergraph blockmodel of Chodrow, Eikmeier and Haddock (2023).

    An edge forms on a set of nodes at a rate in proportion to Ω_k(their groups) Π θ_i. Build one
    with `planted`, `all_or_nothing`, `pairwise`, `mixture` or `table`, or from an `Affinity` of
    your own. Everything but `sample` works under `jit`, `grad` and `vmap`.

    Attributes:
        affinity: Ω.
        degrees: c_k, the mean number of size-k edges that a node is in.
        proportions: q, the groups' shares of the nodes. They are scaled to sum to 1.
        theta: For degree correction, each node's share of the degrees, scaled likewise.

    >>> import hyperjax as hj
    >>> model = hj.blockmodel.planted(degrees={2: 5, 3: 3}, within={2: 0.8, 3: 0.5})
    >>> model
    Blockmodel(AllOrNothing, 2 groups, sizes 2, 3)
    >>> h, labels = model.sample(1000, seed=0)
    >>> h, labels.shape
    (Hypergraph(1,000 nodes, 3,500 edges), (1000,))
    """

    affinity: Affinity
    degrees: BySize
    proportions: Float[Array, " groups"]
    theta: Float[Array, " nodes"] | None

    def __init__(
        self, affinity: Affinity, degrees: Mapping[int, Any], proportions: Any, theta: Any = None
    ) -> None:
        if not isinstance(affinity, Affinity):
            raise TypeError(
                f"affinity must be an instance of a subclass of hj.blockmodel.Affinity, but is "
                f"{affinity!r:.80}"
            )
        self.affinity = affinity
        self.degrees = as_degrees(degrees)
        self.proportions = stored(as_proportions(real(proportions, "proportions")))
        if theta is not None:
            theta = stored(normalised(vector(theta, "theta", "node"), "theta"))
        self.theta = theta
        for each in jax.tree.leaves(affinity, is_leaf=lambda node: isinstance(node, BySize)):
            if isinstance(each, BySize) and (missing := {*self.sizes} - {*each.sizes}):
                raise ValueError(
                    f"degrees has size {min(missing)}, but the affinity's parameters do not: give "
                    "both for each size"
                )

    @property
    def num_groups(self) -> int:
        return self.proportions.shape[-1]

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.degrees.sizes

    @property
    def balanced(self) -> Any:
        """Whether all groups have the same expected degrees: every Ω_k(e_s, q, …, q) is 1."""
        kernels, q = self._kernels()
        holds = (abs((kernels * q).sum(2)) <= 16 * rounding()).all()
        return holds if (known := concrete(holds)) is None else bool(known)

    @_full_precision()
    def sample(self, num_nodes: int, seed: Any = 0) -> tuple[Hypergraph, Int[np.ndarray, " nodes"]]:
        """A hypergraph on the nodes 0 to `num_nodes` − 1, and the group of each.

        Each group has its share of the nodes, to within one. There are round(n c_k / k) edges of
        size k, smallest first, and an edge's members are distinct. It runs on the host, in time
        linear in the incidences.
        """
        require_host("sampling", self, num_nodes, seed)
        _, degrees, q = working(self.degrees.stacked, self.proportions)
        return sample(
            generator(seed),
            whole_number(num_nodes, "num_nodes", 1),
            self.affinity,
            dict(zip(self.sizes, degrees, strict=True)),
            q / q.sum(),
            None if self.theta is None else np.asarray(self.theta, float),
        )

    def blocks(self) -> BySize:
        """C_k[s, t] = q_s (Ω_k(e_s, e_t, q, …, q) − 1), for each size."""
        kernels, q = self._kernels()
        return BySize(stored(q[:, None] * kernels), self.sizes)

    @_full_precision()
    def snr(self) -> Float[Array, ""]:
        """The spectral radius of Σ_k (k − 1) c_k C_k ⊗ C_k, times n Σ θ².

        In a balanced model, belief propagation and its operator J find the groups above 1.
        """
        return stored(self._branching().snr())

    @_full_precision()
    def plain_snr(self) -> Float[Array, ""]:
        """β² / d. In a balanced model, the nonbacktracking operator B finds the groups above 1.

        β is the spectral radius of Σ_k (k − 1) c_k C_k, and d = Σ_k (k − 1) c_k. Each has the
        factor n Σ θ². This never exceeds `snr`.
        """
        return stored(self._branching().plain_snr())

    @_full_precision()
    def spectrum(self, operator: Literal["plain", "bp"]) -> Spectrum:
        """The predicted eigenvalues of B ("plain") or of J ("bp"), for a balanced model.

        B has ℓ − 1 informative ones, led by β, the decoy d, and the radius √d. J has (ℓ − 1)²
        informative ones, led by the SNR; B's informative ones as decoys; and the radius √SNR.

        >>> import hyperjax as hj
        >>> model = hj.blockmodel.planted(degrees={2: 5, 3: 5}, within={2: 0.72, 3: 0.49})
        >>> informative, decoys, radius = model.spectrum("bp")
        >>> print(f"{informative[0]:.2f} {decoys[0]:.2f} {radius:.2f}")
        1.99 5.40 1.41
        """
        if operator not in ("plain", "bp"):
            raise ValueError(f"operator must be 'plain' or 'bp', but is {operator!r}")
        rates, blocks, root = self._branching()
        message = (
            "eigenvalues are predicted only for a balanced model, and here degrees betray the "
            "groups: compute them on a sample"
        )
        return Branching(require(rates, self.balanced, message), blocks, root).spectrum(operator)

    def __repr__(self) -> str:
        sizes = self.sizes
        parts = [type(self.affinity).__name__]
        if np.ndim(self.proportions):  # a tree of labels or masks has no arrays
            parts.append(f"{self.num_groups} group{'s' * (self.num_groups != 1)}")
        if len(sizes) > 6:
            parts.append(f"{len(sizes)} sizes from {sizes[0]} to {sizes[-1]}")
        else:
            parts.append(f"size{'s' * (len(sizes) > 1)} {', '.join(map(str, sizes))}")
        if self.theta is not None:
            parts.append("degree-corrected")
        return f"Blockmodel({', '.join(parts)})"

    @classmethod
    def _require(cls, given: Any) -> None:
        if not isinstance(given, cls):
            raise TypeError(
                f"expected a Blockmodel, such as hj.blockmodel.planted gives, but got {given!r:.80}"
            )

    @_full_precision()
    def _kernels(self) -> tuple[Any, Any]:
        """Return the stacked kernels K_k, where C_k = diag(q) K_k, and the proportions q."""
        _, q = working(self.proportions)
        q = q / q.sum()
        _, pairs, q = working(self.affinity.pairs(self.sizes, q), q)
        return pairs - 1, q

    def _branching(self) -> Branching:
        """Return the branching process that sets the SNRs and the predicted eigenvalues."""
        theta = np.ones(1) if self.theta is None else self.theta
        _, kernels, q, degrees, theta = working(*self._kernels(), self.degrees.stacked, theta)
        spread = len(theta) * ((theta / theta.sum()) ** 2).sum()
        rates, root = (np.array(self.sizes) - 1) * degrees * spread, q**0.5
        return Branching(rates, root[:, None] * kernels * root, root)
