import io

import pytest

import hyperjax as hj
from tests.io.files import MPX, links, write


def read(text, **options):
    return hj.read_multiplex(io.StringIO(text), **options)


@pytest.mark.parametrize(
    "text",
    [
        MPX,
        "\ufeff" + MPX.replace("\n", "\r\n").replace(",", ", "),
        MPX.replace(",", ";").replace("\n", ";;\n"),
        MPX.replace("#TYPE\n", "#type ").replace("UNDIRECTED", "undirected,LOOPS"),
        MPX.replace("Ann\nBo\nCy\nDee", "Ann,1\nBo,2\n#VERTICES\nCy,work\nDee,work"),
        MPX.replace("-- a comment", "My department"),
        MPX + "Bo,Ann,work,1999,0.5\n",
        MPX.replace("multiplex", "multilayer")
        .replace("lunch,UNDIRECTED", "lunch,lunch,UNDIRECTED\nwork,lunch,DIRECTED")
        .replace("Ann,Bo", "Ann,work,Bo")
        .replace("Bo,Cy", "Bo,lunch,Cy"),
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    m = hj.read_multiplex(write(tmp_path, {"x.MPX": text, "notes.txt": ""}))
    assert links(m) == [("Ann", "Bo", "work", 0.5), ("Bo", "Cy", "lunch", 1)]
    assert (m.node_names, m.directed) == (["Ann", "Bo", "Cy", "Dee"], False)


def test_the_layer_comes_last():
    assert read("1,2,3", format="mpx").edge_list() == [(1, 2, 3)]
    assert read(f"#EDGES\n1,{10**12},3").edge_list() == [(1, 10**12, 3)]
    assert read("#edges\n1,2,3", comments="#").edge_list() == [(2, 3, 1)]


@pytest.mark.parametrize(
    ("layers", "asked", "directed", "expected"),
    [
        ("x,DIRECTED y,DIRECTED", None, True, "abx bax bcy"),
        ("x,DIRECTED y,DIRECTED", False, False, "abx bcy"),
        ("x,UNDIRECTED y,UNDIRECTED", None, False, "abx bcy"),
        ("x,UNDIRECTED y,UNDIRECTED", True, True, "abx bcy bax cby"),
        ("x,DIRECTED y,UNDIRECTED", None, True, "abx bax bcy cby"),
        ("", None, False, "abx bcy"),
        ("x,DIRECTED", None, True, "abx bax bcy cby"),
        ("", True, True, "abx bax bcy"),
        ("", False, False, "abx bcy"),
    ],
)
def test_direction(layers, asked, directed, expected):
    text = "\n".join(["#LAYERS", *layers.split(), "#EDGES", "a,b,x", "b,a,x", "b,c,y"])
    m = read(text, directed=asked)
    assert (m.edge_list(), m.directed) == (list(map(tuple, expected.split())), directed)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#EDGES\na,b,x,2", "line 2.*#EDGE ATTRIBUTES"),
        ("#EDGES\na,b,x\na,b", "line 3.*actor,actor,layer"),
        ("#EDGES\na,b,x\n#EGDES", "line 3.*not a section"),
        ("#ACTORS\na", "no edges"),
        ("#TYPE temporal\n#EDGES\na,b,x", "line 1.*'temporal'"),
        ("#TYPE multilayer\n#EDGES\na,x,a,y", "line 3 links the layers"),
        ("#LAYERS\nx,BOTH\n#EDGES\na,b,x", "line 2.*DIRECTED or UNDIRECTED"),
        (MPX + "Cy,Dee,lunch,NA", "line 22 has the weight 'NA'"),
        (MPX + "Cy,Dee,work,1", "line 22.*other values"),
    ],
)
def test_bad_files_get_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_a_header_is_not_a_link():
    with pytest.raises(ValueError, match="line 2 looks like a header"):
        read("#EDGES\nfrom,to,layer\na,b,x")
