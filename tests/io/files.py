"""Small files of every text format, and plain views of what is read from them."""

import io
import zipfile

HYPEREDGES = {
    "hyperedges-x.txt": "3,1\n1,2,3\n",
    "node-names-x.txt": "Ann\nLi, Bo\nCy\nDee\n",
    "node-labels-x.txt": "2\n1\n2\n1\n",
    "label-names-x.txt": "red, dark\nblue\n",
}
SIMPLICES = {
    "x-nverts.txt": "2\n3\n",
    "x-simplices.txt": "3\n1\n1\n2\n3\n",
    "x-node-labels.txt": "1 Ann\n2 Li, Bo\n3 Cy\n4 Dee\n",
    "x-times.txt": "20\n10\n",
}
LINKS = {
    "x_multiplex.edges": "1 1 2 0.5\n2 2 3 1\n",
    "x_nodes.txt": "nodeID nodeLabel\n1 Ann\n2 Bo\n3 Cy\n4 Dee\n",
    "x_layers.txt": "layerID layerLabel\n1 work\n2 lunch\n",
}
MPX = (
    "-- a comment\n#TYPE\nmultiplex\n\n#LAYERS\nwork,UNDIRECTED\nlunch,UNDIRECTED\n\n"
    "#EDGE ATTRIBUTES\nwork,since,NUMERIC\nweight,NUMERIC\n\n#ACTORS\nAnn\nBo\nCy\nDee\n\n"
    "#EDGES\nAnn,Bo,work,1999,0.5\nBo,Cy,lunch,1\n"
)
LAYERS = {
    "config.txt": "x/bus.edges;Bus;x/layout.txt\nx/tram.edges;Tram;x/layout.txt\n",
    "bus.edges": "1 2 5\n2 3 8\n",
    "tram.edges": "3 1 2\n",
    "layout.txt": "nodeID nodeLabel nodeLat\n1 Ann 1.5\n2 Bo 2\n3 Cy 3\n4 Dee 4\n",
}
GMT = "UP\tcurated\tg1\tg2\nDOWN\tby hand, 2020\tg2\tg3\tg4\t\n"
HMETIS = "% a comment\n2 4 11\n5 1 2\n6 2 3\n1\n2\n3\n4\n"
MTX = "%%MatrixMarket matrix coordinate pattern general\n% a comment\n3 2 3\n1 1\n2 1\n2 2\n"
KONECT = "% bip unweighted\n% 3 2 2\n1 1\n2 1\n2 2\n"
MATRIX = ",tea,talk\nAnn,1,0\nBo,1,1\nCy,0,0\n"
TWO_MODE = '*Vertices 4 2\n1 "Ann" 0.1 0.2\n2 "Bo"\n3 "tea"\n4 "talk"\n*Edges\n1 3\n3 2\n2 4 1\n'
INTRA = '*Vertices 3\n1 "Ann"\n2 "Bo"\n3 "Cy"\n*Intra\n# layer node node\n1 1 2 0.5\n2 2 3\n'


def write(folder, files):
    """Leave these files, and no others, in the folder. None leaves one out."""
    for path in folder.iterdir():
        path.unlink()
    for name, content in files.items():
        if content is not None:
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def zipped(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def edges(h):
    return {edge: set(h.members(edge)) for edge in h.edge_names}


def links(m):
    weights = m.edge_weights.tolist()
    return [(*link, weight) for link, weight in zip(m.edge_list(), weights, strict=True)]
