"""Sending Ctrl-C again, where Python has dropped it.

Python drops a KeyboardInterrupt that lands in a finaliser, or in a callback of its garbage
collector. JAX has such a callback, so an interrupt during any collection would be dropped.
"""

import _thread
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any


@contextmanager
def interruptible() -> Iterator[None]:
    """Send Ctrl-C again if Python drops it, within this block or in a function it decorates."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = sys.unraisablehook

    def hook(dropped: Any) -> None:
        if issubclass(dropped.exc_type, KeyboardInterrupt):
            _thread.start_new_thread(_send_after, (sys._getframe(),))
        else:
            previous(dropped)

    sys.unraisablehook = hook
    try:
        yield
    finally:
        sys.unraisablehook = previous


def _send_after(hook: FrameType) -> None:
    """Interrupt the main thread once the hook has returned. Within it, Ctrl-C would be lost."""
    while hook in sys._current_frames().values():
        time.sleep(0.001)
    _thread.interrupt_main()
