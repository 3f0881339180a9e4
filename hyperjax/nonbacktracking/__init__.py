"""The nonbacktracking operators B and J, their reduced forms, and the Bethe Hessian."""

from hyperjax.nonbacktracking._bethe import BetheHessian, bethe_hessian
from hyperjax.nonbacktracking._edge_classes import EdgeClasses, bulk_radius
from hyperjax.nonbacktracking._operators import Nonbacktracking, bp_operator, operator

__all__ = ["BetheHessian", "Nonbacktracking", "bethe_hessian", "bp_operator", "operator"]
