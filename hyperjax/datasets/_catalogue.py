"""What each named data set is, and whom to credit. `registry.txt` lists their files."""

from typing import NamedTuple

from hyperjax.datasets._fetch import Remote


class Entry(NamedTuple):
    kind: str
    description: str
    citation: str
    terms: str | None = None  # None where they are not known
    directed: bool = False
    attributes: Remote | None = None  # another edition of a multiplex, with its nodes' attributes
    label: str | None = None  # the attribute with the group of a multiplex's node
    groups: frozendict[str, str] = frozendict()  # the name for each of its values


_PREPARED = (
    ' Prepared by Chodrow, Veldt and Benson, "Generative hypergraph clustering: from blockmodels '
    'to modularity", Science Advances (2021).'
)
_TAGS = (
    'Benson, Abebe, Schaub, Jadbabaie and Kleinberg, "Simplicial closure and higher-order link '
    'prediction", PNAS (2018).'
)

_AUCS = Remote(
    "mpx/aucs.mpx",
    "sha256:9deedf656b79d4ee7367976f896e483f5a221600b1c3dea1bbc2536e1aef532c",
    "https://files.pythonhosted.org/packages/17/c7/863e33ef29f315d817c4b06d57bae299cbb1b7a0ec7e2b5c"
    "ad1571f5de19/uunet-2.2.1-cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64.whl"
    "#uunet/data/aucs.mpx",
)

CATALOGUE = {
    "contact-high-school-classes": Entry(
        "hypergraph",
        "students, labelled by class, in groups that met face to face",
        'Mastrandrea, Fournet and Barrat, "Contact patterns in a high school: a comparison between '
        'data collected using wearable sensors, contact diaries and friendship surveys", PLoS ONE '
        "(2015), from the SocioPatterns collaboration." + _PREPARED,
        "For non-commercial use only: see sociopatterns.org.",
    ),
    "SN-congress-bills": Entry(
        "hypergraph",
        "US senators, labelled by party, in the bills that they cosponsored",
        'Fowler, "Legislative cosponsorship networks in the US House and Senate", Social Networks '
        "(2006)." + _PREPARED,
    ),
    "senate-committees": Entry(
        "hypergraph",
        "US senators, labelled by party, in committees",
        "Stewart and Woon's data on congressional committee assignments." + _PREPARED,
    ),
    "walmart-trips": Entry(
        "hypergraph",
        "products, labelled by department, in shopping trips",
        'Amburg, Veldt and Benson, "Clustering in graphs and hypergraphs with categorical edge '
        'labels", The Web Conference (2020).',
    ),
    "tags-math-sx": Entry("hypergraph", "tags, in questions on Mathematics Stack Exchange", _TAGS),
    "tags-ask-ubuntu": Entry("hypergraph", "tags, in questions on Ask Ubuntu", _TAGS),
    "eu-air": Entry(
        "multiplex",
        "European airports, linked by each airline's routes",
        'Cardillo and others, "Emergence of network features from multiplexity", Scientific '
        "Reports (2013).",
        "Its README forbids reverse engineering it for names or other information, and studies "
        "that compare the performance of those in air transport: see "
        "complex.unizar.es/~atnmultiplex.",
    ),
    "cs-aarhus": Entry(
        "multiplex",
        "the staff of a university department, labelled by research group, in five relations",
        'Magnani, Micenková and Rossi, "Combinatorial analysis of multiple networks", '
        "arXiv:1303.4986 (2013).",
        attributes=_AUCS,
        label="group",
        groups=frozendict({f"G{k}": f"G{k}" for k in range(1, 9)}),
    ),
    "london-transport": Entry(
        "multiplex",
        "London's stations, on three rail networks",
        'De Domenico, Solé-Ribalta, Gómez and Arenas, "Navigability of interconnected networks '
        'under random failures", PNAS (2014).',
        "Open Database License 1.0.",
    ),
    "lazega-law-firm": Entry(
        "multiplex",
        "the lawyers of one firm, labelled by office, in three directed relations",
        'Lazega, "The Collegial Phenomenon", Oxford University Press (2001); and Snijders, '
        'Pattison, Robins and Handcock, "New specifications for exponential random graph models", '
        "Sociological Methodology (2006).",
        directed=True,
        label="nodeOffice",
        groups=frozendict({"1": "Boston", "2": "Hartford", "3": "Providence"}),
    ),
}
