"""What a centrality states: its update, its scores, and what theory says of them."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple, Self, dataclass_transform

import jax
import numpy as np

from hyperjax.centrality._engine._chain import Chain
from hyperjax.solvers import Status


class Scores(NamedTuple):
    """A centrality's answer. A method gives its vectors at any scale, plain or `Wide`."""

    nodes: Any
    others: Any = None  # of the edges or the layers
    eigenvalues: Any = ()


class Dominance(NamedTuple):
    """How the growth of an update's entries bounds the eigenvalues of the components."""

    weights: Any = 1
    """Entries of weight 0 only receive, and take no part."""
    power: Any = None
    """The mean growth under weights · x^power does not exceed the largest eigenvalue, as a Rayleigh
    quotient does not. With None, a mean counts only as far as the growths agree."""
    slack: Any = None
    """If the update depends on its own eigenvalue: how many times faster one component's growth can
    change with that eigenvalue than another's."""
    rounding: Any = 1
    """How many times the update magnifies a rounding error."""
    inexactness: Any = 0
    """How far the update's degree is from exactly 1."""


class Warmup(NamedTuple):
    """The published iteration, whose limit is the answer where there may be several solutions."""

    damping: float
    """The power of the old scores in a step's geometric mean of the old and the new."""
    after_init: bool = True
    """Whether a solve from a user's start follows it too."""


class Theory(NamedTuple):
    """What is known of a method's equation. A field may depend on traced parameters."""

    unique: Any = np.False_
    """Whether there is only one solution."""
    homogeneous: Any = np.False_
    """Whether the update has degree 1, so that one component takes all the score."""
    dominance: Dominance = Dominance()
    neutral: Any = np.False_
    """Whether the update has degree 1, but components that tie may share the score."""
    linear: Any = np.False_
    """Whether the update takes no powers, so that it needs no logarithms to stay in range."""
    symmetric: bool = False
    """Whether every entry that scores receives something, whatever rounding makes of that."""
    directed: bool = False
    """Whether score spreads along directed links, and so may reach an entry late."""
    damping: Any = 0.0
    """The share of the old scores that a step keeps, if whole steps could oscillate."""
    cycles_from: int | None = None
    """The step from which a solve may be going round a long cycle, and so keeps half."""
    warmup: Warmup | None = None
    amplification: Any = 1
    """How many times the error of x the error of the scores can be."""
    caution: Any = 1
    """How many times shorter than usual the last step must be."""
    valid: Any = np.True_
    """Whether the input meets the method's own conditions, beyond valid weights and parameters."""


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
@dataclass(frozen=True)
class Method:
    """The equation x ∝ update(x, others(x)), as a pytree of a network and parameters.

    A subclass is a frozen dataclass, whose first field is the user's network. When the engine calls
    the update, that field holds the network's view, which has its sums and its weights. The vectors
    are NumPy's or JAX's, so an update takes its functions from `array_module`.
    """

    network: Any

    wide: ClassVar[bool] = False
    """Whether the update takes `Wide` vectors, as it must if it takes powers, or plain arrays."""
    contracting: ClassVar[bool] = False
    """Whether plain steps approach a unique solution so fast that acceleration can wait."""
    also_scores: ClassVar[Literal["edges", "layers"] | None] = None
    """What the method scores beside the nodes."""
    tie_remedy: ClassVar[str] = ""
    """Any advice on a tie between components, as a clause of the error's message."""

    def __init_subclass__(cls) -> None:
        jax.tree_util.register_dataclass(dataclass(frozen=True)(cls))

    def others(self, x: Any) -> Any:
        """Return the scores of the edges or the layers, given the nodes' at any scale."""
        return None

    def update(self, x: Any, y: Any) -> Any:
        """Return new scores for the nodes, at any scale, given theirs and the `others`'."""
        raise NotImplementedError

    def scores(self, x: Any, y: Any, image: Any) -> Scores:
        """Return the answer, given the solution x, its `others` y, and its `update`."""
        return Scores(image, y)

    @property
    def theory(self) -> Theory:
        return Theory()

    @property
    def chain(self) -> Chain:
        """The update's Jacobian. Only a method that may be homogeneous or neutral needs it."""
        raise NotImplementedError

    def prepared(self) -> Self:
        """Return the method with any values that all its steps share."""
        return self

    @property
    def support(self) -> Any:
        """A mask of the entries of x that can score above 0."""
        return self.network.reach.fed

    @property
    def node_entries(self) -> int:
        """How many entries of x, from the first on, belong to the nodes."""
        return self.network.node_capacity

    @property
    def other_entries(self) -> int:
        """How many more entries x has."""
        return 0

    def from_nodes(self, scores: Any) -> Any:
        """Return a whole x to start from, given the entries that belong to the nodes."""
        return scores

    def nodes_of(self, positions: np.ndarray) -> np.ndarray:
        """Return the nodes that these entries of x belong to."""
        return positions

    def others_step(self, logs: Any, new_logs: Any) -> Any:
        """Estimate how far a step of x moves the edges' scores, if that can be much further."""
        return 0.0

    def underflow(self, scores: Scores) -> Any:
        """Return a bound on the total of the scores that a user's function lost by underflow."""
        return 0.0

    @property
    def hidden_work(self) -> int:
        """About how many array entries a user's function goes through in a step."""
        return 0

    def explain(self, status: Status) -> str | None:
        """Return the message for a failure that only the method understands, or raise its cause."""
        return None
