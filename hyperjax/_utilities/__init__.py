"""Arrays, display, seeds, and every use of a semi-public JAX API."""

from hyperjax._utilities._arrays import (
    UNCHECKED,
    array_module,
    cast,
    check_positions,
    concrete,
    default_float,
    is_traced,
    on_host,
    pad,
    parameter,
    placed,
    positive,
    refuse_explicit_axes,
    refuse_tracers,
    require_host,
    resize,
    scalar,
    to_device,
    trim,
    whole,
)
from hyperjax._utilities._display import ROWS, Summarised, Summary, SummaryTable, ending, shortened
from hyperjax._utilities._interrupts import interruptible
from hyperjax._utilities._numerics import (
    batched_cond,
    fold_rows,
    log,
    matmul,
    reduce_together,
    safe_depth,
    safe_log,
    softmax_down,
    update_if,
)
from hyperjax._utilities._programs import recent_jit
from hyperjax._utilities._progress import progress
from hyperjax._utilities._seeds import generator, seed_words
from hyperjax._utilities._staging import Staged, stage
from hyperjax._utilities._window import window
