"""Arrays, display, seeds, and every use of a semi-public JAX API."""

from hyperjax._utilities._arrays import (
    UNCHECKED,
    array_module,
    cast,
    check_positions,
    checked_exponent,
    checked_number,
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
    with_scalars_placed,
)
from hyperjax._utilities._control import (
    all_of,
    batched_cond,
    branch,
    for_compiling,
    frozen,
    jit_off_host,
    possibly,
    select,
    update_if,
    while_loop,
    with_static_scalars,
)
from hyperjax._utilities._display import ROWS, Summarised, Summary, SummaryTable, ending, shortened
from hyperjax._utilities._interrupts import interruptible
from hyperjax._utilities._numerics import (
    finite_span,
    fold_rows,
    has_rounding,
    matmul,
    mix_rows,
    reduce_together,
    row_products,
    safe_depth,
    safe_log,
    softmax_down,
    solve_positive_definite,
    with_row,
)
from hyperjax._utilities._primitives import (
    SymbolicZero,
    any_in_batch,
    batch_in_front,
    instantiate_zeros,
    is_undefined_primal,
    primitive,
    under_jit,
    window,
)
from hyperjax._utilities._programs import recent_jit, recomputed
from hyperjax._utilities._progress import progress
from hyperjax._utilities._seeds import generator, seed_words
from hyperjax._utilities._staging import Staged, stage
