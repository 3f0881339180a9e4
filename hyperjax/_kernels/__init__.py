"""Neighbour tables, the sums over them, and the only code that knows about devices."""

from hyperjax._kernels._components import count_components, host_components, in_largest
from hyperjax._kernels._devices._across import Held, Over, combined
from hyperjax._kernels._devices._mesh import Devices, Sharded, require_one_process, sides_on
from hyperjax._kernels._devices._processes import (
    broadcast,
    in_turn,
    require_same,
    summed,
    united,
)
from hyperjax._kernels._devices._runs import Runs, from_runs, to_runs
from hyperjax._kernels._few import of_kinds, of_sizes, total_by_kind
from hyperjax._kernels._link_log_sum import link_log_sum
from hyperjax._kernels._link_sum import Tensor, Vectors, link_sum, square_sum
from hyperjax._kernels._links import (
    LAYERS,
    SOURCES,
    TARGETS,
    Axes,
    devices_of,
    grouped,
    link_capacity,
    link_matrix,
    link_vector,
    make_axes,
    node_capacity,
    without_layers,
)
from hyperjax._kernels._log_sum import incident_log_sum
from hyperjax._kernels._reach import Arcs, Reach, highest_upstream, reach_if_changed, reach_on_host
from hyperjax._kernels._segments import NOBODY, Segments
from hyperjax._kernels._sums import (
    gather,
    incident_excess,
    incident_max,
    incident_product,
    incident_sum,
)
from hyperjax._kernels._tables import (
    NeighbourTable,
    Shape,
    check_count,
    in_common_shapes,
    make_sides,
    round_up,
)
from hyperjax._kernels._weights import Weights, unit, usable
