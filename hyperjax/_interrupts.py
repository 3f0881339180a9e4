"""Ctrl-C that is never lost.

Python drops a KeyboardInterrupt that lands in a finaliser, or in a callback of its garbage
collector. JAX has such a callback, so an interrupt during any collection would be dropped.
"""

import _thread
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_DELAY = 0.02  # seconds, in which the hook that got it returns


@contextmanager
def interruptible() -> Iterator[None]:
    """Within this, or a function that it decorates, a dropped interrupt is sent again."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = sys.unraisablehook

    def hook(dropped: Any) -> None:
        if issubclass(dropped.exc_type, KeyboardInterrupt):
            threading.Timer(_DELAY, _thread.interrupt_main).start()
        else:
            previous(dropped)

    sys.unraisablehook = hook
    try:
        yield
    finally:
        sys.unraisablehook = previous
