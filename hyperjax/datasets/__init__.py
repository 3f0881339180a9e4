"""Named data sets, which are downloaded when they are first used."""

from hyperjax.datasets._load import Dataset, load, names, table

__all__ = ["Dataset", "load", "names", "table"]
