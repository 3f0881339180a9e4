"""Neighbour tables, the sums over them, and the only code that knows about devices."""

from hyperjax._kernels._components import host_components, in_largest
from hyperjax._kernels._devices._mesh import (
    Devices,
    Sharded,
    pad_for,
    require_one_process,
    sides_on,
)
from hyperjax._kernels._devices._processes import (
    broadcast,
    in_turn,
    require_same,
    summed,
    united,
)
from hyperjax._kernels._host import HostTable, HostTensor, is_on_cpu, to_host
from hyperjax._kernels._incidence_tables import (
    IncidenceTables,
    MemberTable,
    column_of_entry,
    count_by_device,
    member_table,
)
from hyperjax._kernels._link_log_sum import wide_link_sum
from hyperjax._kernels._link_sum import Tensor, Vectors, link_sum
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
from hyperjax._kernels._log_sum import incident_log_sum, incident_logsumexp
from hyperjax._kernels._reach import Arcs, Reach, highest_upstream, reach_if_changed, reach_on_host
from hyperjax._kernels._segments import NOBODY, Segments, look_up
from hyperjax._kernels._signatures import (
    Colours,
    as_digits,
    hash_of,
    incidence_signature,
    link_signature,
    scrambled,
)
from hyperjax._kernels._sums import (
    gather,
    incident_excess,
    incident_max,
    incident_sum,
    scatter_max,
)
from hyperjax._kernels._tables import (
    NeighbourTable,
    Shape,
    check_count,
    in_common_shapes,
    make_sides,
    round_up,
)
from hyperjax._kernels._weights import Range, Weights, usable
from hyperjax._kernels._wide import LOG_OF_ZERO, Shifted, Wide
