"""Progress bars."""

import warnings
from typing import Any

lazy from tqdm.auto import tqdm


def progress(description: str, steps: Any = None, **options: Any) -> Any:
    """Return a tqdm bar, which appears after a second and is erased when it closes."""
    # The first use of the name imports tqdm. In a notebook without ipywidgets that import warns,
    # and tqdm then draws a plain bar that serves as well.
    with warnings.catch_warnings(action="ignore"):
        return tqdm(steps, description, delay=1, leave=False, **options)
