"""Progress bars."""

import warnings
from typing import Any


def progress(description: str, steps: Any = None, **options: Any) -> Any:
    """A tqdm bar, which appears after a second and then leaves no trace."""
    # In a notebook without ipywidgets, tqdm warns, and then draws a plain bar that serves as well.
    with warnings.catch_warnings(action="ignore"):
        from tqdm.auto import tqdm

    return tqdm(steps, description, delay=1, leave=False, **options)
