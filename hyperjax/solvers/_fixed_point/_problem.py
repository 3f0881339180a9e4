"""What a method hands to the fixed-point solver."""

from typing import Any, ClassVar, NamedTuple

from jaxtyping import Array, Float

from hyperjax.solvers._status import RUNNING

Vector = Float[Array, " n"]
PASSES = 32  # about how many vectors of its own length the iteration goes through in a step


class Progress(NamedTuple):
    """What the solver tells a problem about the steps so far."""

    steps: Array
    residual: Array  # the length of the last step
    growth: Array  # on logarithms, the greatest rise in the last step
    values: Vector  # on logarithms, exp(x), which is too dear to compute twice


class Advice(NamedTuple):
    """What a problem may tell the solver about the step that it has just taken."""

    may_accelerate: Any = True
    may_stop: Any = True
    even_start: Any = False  # after a uniform start, a fading growth hides no steadier one
    unseen_step: Any = 0.0  # how far the answer moved, if the norm on x may miss that
    since_last: bool = False  # whether that move is the one from the last iterate to this
    status: Any = RUNNING  # anything else ends the solve


class Finish(NamedTuple):
    """How a problem ended its own solve."""

    x: Any
    carry: Any
    status: int
    steps: int
    error: float


class Problem:
    """The equation x = step(x), as a pytree whose floating-point leaves are its parameters.

    A subclass gives `start` and `step`. It overrides `advance` if it must remember something
    between steps, or advise the solver.
    """

    logarithms: ClassVar[bool] = False
    """Whether x holds logarithms, the largest about 0. Errors are then measured on exp(x)."""

    @property
    def memory(self) -> int:
        """How many past steps the acceleration combines."""
        return 8

    @property
    def amplification(self) -> Any:
        """How many times larger the answer's error can be than that of x."""
        return 1

    @property
    def caution(self) -> Any:
        """How many times shorter than usual the last step must be."""
        return 1

    @property
    def rounding(self) -> Any:
        """The least error of a step, in units of the last place of 1."""
        return 0

    @property
    def hidden_work(self) -> int:
        """About how many array entries a step goes through, beyond those of the leaves."""
        return 0

    def prepared(self) -> Problem:
        """Return the problem to step, after doing any work that all its steps share."""
        return self

    def start(self, tol: Array, max_iter: Array) -> tuple[Vector, Any]:
        """Return the first iterate, and the first `carry`: whatever `advance` remembers."""
        raise NotImplementedError

    def warm_up(
        self, x: Vector, carry: Any, tol: Array, max_iter: Array
    ) -> tuple[Vector, Any, Any]:
        """Take any steps that come before acceleration, and return x, the carry and their count."""
        return x, carry, 0

    def step(self, x: Vector) -> tuple[Vector, Any]:
        """Return the next iterate, and the answer that x gives if it is the fixed point."""
        raise NotImplementedError

    def advance(self, x: Vector, carry: Any, progress: Progress) -> tuple[Vector, Any, Advice]:
        """Return the next iterate, the next carry, and advice for the solver."""
        return self.step(x)[0], carry, Advice()

    def hidden_gain(
        self, x: Vector, carry: Any, ending: Any, enough: Any, steps: Any, tol: Any
    ) -> tuple[Any, Any]:
        """If the solve is `ending`, look for directions that are too slow for its steps to show.

        Return how many times the residual they can make the error, or None, and the next carry.
        A bound of `enough` lets the solve end. `steps` says about how long the solve has been.
        """
        return None, carry

    def finish(self, x: Vector, carry: Any, tol: Any, max_iter: int) -> Finish | None:
        """Finish by other means, if there are any, a solve on the host that crawls or stalls."""
        return None

    def answer(self, x: Vector, image: Vector, carry: Any) -> Any:
        """Return the answer that `step(x)` would give, from what the last `advance` gave."""
        return image

    def review(self, x: Vector, carry: Any, answer: Any, status: Any, tol: Any) -> tuple[Any, Any]:
        """Return the final status, and any notes on the solution, which have no derivatives."""
        return status, None
