"""What a method hands to the fixed-point solver."""

from typing import Any, ClassVar, NamedTuple

from jaxtyping import Array, Float

from hyperjax.solvers._fixed_point._estimate import LEAST_GAIN
from hyperjax.solvers._status import RUNNING

Vector = Float[Array, " n"]
PASSES = 32  # about how many vectors of its own length the iteration goes through in a step


class Progress(NamedTuple):
    steps: Array  # taken so far
    residual: Array  # the length of the last one
    growth: Array  # on logarithms, the greatest rise in it


class Advice(NamedTuple):
    """What a problem may tell the solver about the step that it has just taken."""

    may_accelerate: Array | bool = True
    may_stop: Array | bool = True
    even_start: Array | bool = False  # so a tiny entry's fading growth hides no steadier one
    unseen_step: Array | float = 0.0  # how far the answer moved, if the norm on x may miss that
    status: Array | int = RUNNING  # anything else ends the solve


class Problem:
    """The equation x = step(x), as a pytree whose floating-point leaves are its parameters.

    A subclass gives `start` and `step`. It overrides `advance` to reach the solution by another
    route than repeating `step`, which then only defines the derivatives.
    """

    logarithms: ClassVar[bool] = False
    """Whether x holds logarithms, the largest about 0. Errors are then measured on exp(x)."""

    @property
    def memory(self) -> int:
        """How many past steps the acceleration combines."""
        return 8

    @property
    def amplification(self) -> Array | float:
        """How many times larger the answer's error can be than that of x."""
        return 1

    @property
    def least_gain(self) -> Array | float:
        """How many times the residual the error is taken to be, at least."""
        return LEAST_GAIN

    @property
    def hidden_work(self) -> int:
        """As for a `Solver`. It keeps the first run of steps short enough to interrupt."""
        return 0

    def prepared(self) -> "Problem":
        """The same problem, after any work that its steps share. Only this one is stepped."""
        return self

    def start(self, tol: Array, max_iter: Array) -> tuple[Vector, Any]:
        """The first iterate, and the first `carry`: whatever `advance` wants to remember."""
        raise NotImplementedError

    def head_start(self, x: Vector, tol: Array, max_iter: Array) -> tuple[Vector, Array | int]:
        """The first iterate after any cheap steps of the problem's own, and how many those are."""
        return x, 0

    def step(self, x: Vector) -> tuple[Vector, Any]:
        """The next iterate, and the answer that it gives if x is the fixed point."""
        raise NotImplementedError

    def advance(self, x: Vector, carry: Any, progress: Progress) -> tuple[Vector, Any, Advice]:
        """The next iterate, the next carry, and advice for the solver."""
        return self.step(x)[0], carry, Advice()

    def answer(self, x: Vector, image: Vector, carry: Any) -> Any:
        """The answer that `step(x)` would give, from what the last `advance` gave."""
        return image

    def review(
        self, image: Vector, carry: Any, answer: Any, status: Array, tol: Array
    ) -> tuple[Array, Any]:
        """The final status, and any notes on the solution, which have no derivatives."""
        return status, None
