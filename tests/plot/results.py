"""Results with chosen numbers, which cost no compilation."""

import numpy as np

import hyperjax as hj
from hyperjax.centrality._result import Notes
from hyperjax.solvers._eigen._pairs import Checks
from hyperjax.solvers._fixed_point._iteration import Report

REPORT = Report(np.int32(0), np.int32(7), np.float32(1e-6))


def centrality(h, nodes, edges=None):
    notes = Notes(np.True_, np.int32(0), np.int32(0), np.zeros(2, np.int32))
    edges, names = (None, None) if edges is None else (np.array(edges), h.edge_names)
    return hj.centrality.Centrality(
        np.array(nodes), edges, None, np.ones(2), REPORT, notes, h.node_names, names, None
    )


def eigenpairs(values, residuals):
    checks = Checks(*(np.array(residuals), np.full(len(values), 1e-5)) * 2)
    return hj.solvers.Eigenpairs(np.array(values), np.eye(len(values)), checks, REPORT)


def fit(losses):
    losses = np.array(losses, float)
    return hj.solvers.Fit(1.0, losses.min(), losses, None, hj.Status.CONVERGED, len(losses))
