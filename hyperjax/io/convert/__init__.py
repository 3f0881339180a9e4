"""To and from other libraries' objects. Each library is imported only when it is needed."""

from hyperjax.io.convert._hypergraphx import from_hypergraphx, to_hypergraphx
from hyperjax.io.convert._hypernetx import from_hypernetx, to_hypernetx
from hyperjax.io.convert._networkx import from_networkx, to_networkx
from hyperjax.io.convert._pandas import from_pandas, to_pandas
from hyperjax.io.convert._scipy import from_scipy, to_scipy
from hyperjax.io.convert._xgi import from_xgi, to_xgi

__all__ = ["from_hypergraphx", "from_hypernetx", "from_networkx", "from_pandas", "from_scipy"]
__all__ += ["from_xgi", "to_hypergraphx", "to_hypernetx", "to_networkx", "to_pandas", "to_scipy"]
__all__ += ["to_xgi"]
