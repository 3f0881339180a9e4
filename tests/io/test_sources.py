"""Paths, open files, archives, the limit on size, and files that have been mangled."""

import bz2
import gzip
import io
import lzma
import tarfile
import tracemalloc
from compression import zstd

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hyperjax as hj
from tests.io import files as samples
from tests.io.files import HYPEREDGES, LINKS, MPX, SIMPLICES, edges, links, write, zipped

HIF = '{"incidences": [{"edge": 0, "node": 1}, {"edge": 0, "node": 2}]}'


def tarred(files):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            member, data = tarfile.TarInfo(name), content.encode()
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return stream.getvalue()


PACKERS = {
    "": str.encode,
    ".gz": lambda text: gzip.compress(text.encode(), mtime=0),
    ".bz2": lambda text: bz2.compress(text.encode(), 1),
    ".xz": lambda text: lzma.compress(text.encode(), preset=0),
    ".zst": lambda text: zstd.compress(text.encode()),
    ".zip": lambda text: zipped({"data/x.txt": text, "__MACOSX/._x.txt": ""}),
    ".tar.gz": lambda text: gzip.compress(tarred({"x.txt": text}), mtime=0),
}


@pytest.mark.parametrize("suffix", PACKERS)
@pytest.mark.parametrize("text", ["1,2\r\n", "edge,node\n0,1\n0,2", HIF])
def test_a_path_or_an_open_file_packed_in_any_way(tmp_path, suffix, text):
    data = PACKERS[suffix](text)
    path = write(tmp_path, {f"x{suffix}": data}) / f"x{suffix}"
    with path.open("rb") as file:
        for source in path, str(path), file, io.BytesIO(data):
            assert edges(hj.read_hypergraph(source)) == {0: {1, 2}}
        assert not file.closed


@pytest.mark.parametrize("files", [HYPEREDGES, SIMPLICES, LINKS])
def test_files_that_belong_together_are_found_together(tmp_path, files):
    read, view = (hj.read_multiplex, links) if files is LINKS else (hj.read_hypergraph, edges)
    expected = view(read(write(tmp_path, files)))
    assert "Ann" in expected[0]
    suffixes = zip(files.items(), [".gz", ".xz", ".bz2", ""], strict=False)
    packed = {name + suffix: PACKERS[suffix](text) for (name, text), suffix in suffixes}
    nested = {f"../x/{name}": text for name, text in files.items()}
    assert view(read(write(tmp_path, packed))) == expected
    assert view(read(write(tmp_path, packed | files))) == expected
    for data in zipped(nested), zipped(packed), gzip.compress(tarred(nested)):
        assert view(read(io.BytesIO(data))) == expected


@pytest.mark.parametrize("files", [HYPEREDGES, SIMPLICES, LINKS])
def test_an_unzipped_download_reads_as_its_zip(tmp_path, files):
    read, view = (hj.read_multiplex, links) if files is LINKS else (hj.read_hypergraph, edges)
    download = {f"X/Dataset/{name}": text for name, text in files.items()}
    download |= {"X/README.txt": "about", "X/paper.pdf": "%PDF", "__MACOSX/X/._x.edges": "twin"}
    for name, text in download.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    expected = view(read(io.BytesIO(zipped(download))))
    assert "Ann" in expected[0]
    assert view(read(tmp_path)) == view(read(tmp_path / "X")) == expected


def test_open_text_files(tmp_path):
    path = write(tmp_path, {"x.mpx": "\ufeffé,b,x\r\n".encode("utf-16-le")}) / "x.mpx"
    with path.open(encoding="utf-16-le", newline="") as file:
        assert hj.read_multiplex(file).edge_list() == [("é", "b", "x")]
    with pytest.raises(ValueError, match="closed"):
        hj.read_multiplex(file)
    m = hj.read_multiplex(io.StringIO("x 1 2"), node_table=io.StringIO("1 a\n2 b"))
    assert m.edge_list() == [("a", "b", "x")]


def test_the_options_reach_json():
    directed = HIF.replace('"node": 1', '"node": 1, "direction": "head", "weight": 2')
    with pytest.raises(ValueError, match=r"the open file.*=False"):
        hj.read_hypergraph(io.StringIO(directed))
    h = hj.read_hypergraph(io.StringIO(directed), directed=False, incidence_weights=False)
    assert edges(h) == {0: {1, 2}}
    with pytest.raises(ValueError, match="max_depth"):
        hj.read_hypergraph(io.StringIO(HIF), max_depth=2)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (io.BytesIO(zipped({"[Content_Types].xml": ""})), {}, "save its table as CSV"),
        (io.BytesIO(zipped({"a": "1", "b": "2"})), {}, r"holds several .*\(a, b\): unpack it"),
        (io.BytesIO(zipped({"a": "1,2"})[:-9]), {}, "damaged or incomplete"),
        (io.BytesIO(zipped({"a.mpx": MPX})), {}, "use read_multiplex"),
        ("1,2\n2,3", {}, "io.StringIO"),
        ([[1, 2]], {}, "a path or an open file"),
        ("x", {"max_bytes": 0}, "max_bytes must be"),
        ("x", {"encoding": "zip"}, "encoding must"),
    ],
)
def test_bad_sources_get_the_cause(source, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        hj.read_hypergraph(source, **options)


@pytest.mark.parametrize("suffix", PACKERS)
def test_the_limit_is_on_the_unpacked_size(tmp_path, suffix):
    path = write(tmp_path, {"x": PACKERS[suffix]("1 2 3\n".ljust(20_000))}) / "x"
    for read in hj.read_hypergraph, hj.read_multiplex:
        with pytest.raises(ValueError, match=r"x: .*19,999 bytes.*max_bytes="):
            read(path, max_bytes=19_999)
        assert read(path, max_bytes=30_720 if "tar" in suffix else 20_000).num_edges == 1


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
def test_a_bomb_is_refused_before_it_is_unpacked(tmp_path, suffix):
    bomb = PACKERS[suffix]("1" * 10**6) * 1_000
    write(tmp_path, SIMPLICES | {"x-times.txt": None, f"x-times.txt{suffix}": bomb})
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=r"x-times.*max_bytes="):
            hj.read_hypergraph(tmp_path, max_bytes=2e6)
        assert tracemalloc.get_traced_memory()[1] < 3e7
    finally:
        tracemalloc.stop()


SAMPLES = [
    {"x.txt": 'a,"b, c"\n# note\nb,d,e\n'},
    {"x.txt": "1 2\n2 3 4\n"},
    {"x.csv": "Title\nedge,node,weight,note\n1,2,0.5,x\n1,3,0.5,y\n"},
    {"x.csv": "node\tedge\n1\t2\n1\t3\n"},
    HYPEREDGES,
    SIMPLICES,
    LINKS,
    {"x.edges": "source;target;layer\na;b;x\nb;a;x\n"},
    {"x.mpx": MPX},
    samples.LAYERS,
    {"x.edges": "1 1 2 1 1\n2 2 3 2 4\n"},
    {"layers.net": samples.INTRA},
    {"x.net": samples.TWO_MODE},
    {"x.gmt": samples.GMT},
    {"x.hgr": samples.HMETIS},
    {"x.mtx": samples.MTX},
    {"out.tiny": samples.KONECT},
    {"x.csv": samples.MATRIX},
    *({"x": pack("1,2\n2,3\n")} for pack in PACKERS.values()),
    {"x": tarred({"x": "1,2"})[:1024]},
]
PIECES = [bytes([byte]) for byte in b'019a ,;|\t\n\r"#-.{\0\xff\x0c\x1c']
PIECES += [word.encode() for word in ("\ufeff", "\xa0", "²", "edge", "node", "# ", "sep=", "1e+05")]
PIECES += [b"1000000000000", b"9" * 5_000, b"\n\n", b'""', b"#EDGES\n", b"nan"]
edits = st.tuples(
    st.integers(0, 3),
    st.integers(0, 600),
    st.sampled_from([0, 0, 1, 4, 999]),
    st.sampled_from([b"", *PIECES]),
)


def check_mangled(folder, sample, changes):
    files = {
        name: text if isinstance(text, bytes) else text.encode() for name, text in sample.items()
    }
    for which, place, length, piece in changes:
        data = files[name := list(files)[which % len(files)]]
        place %= len(data) + 1
        files[name] = data[:place] + piece + data[place + length :]
    is_multiplex = any(name.endswith((".edges", ".mpx", "layers.net")) for name in files)
    try:
        outcome = (hj.read_multiplex if is_multiplex else hj.read_hypergraph)(write(folder, files))
    except ValueError as error:
        outcome = error
    if isinstance(outcome, ValueError):
        assert type(outcome) is ValueError
        assert str(outcome).startswith(str(folder))
        assert "invalid literal for" not in str(outcome)
        assert "array" not in str(outcome)
    else:
        assert outcome.num_edges > 0


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("mangled")


@pytest.mark.parametrize("count", [150, pytest.param(1_200, marks=pytest.mark.slow)])
def test_a_mangled_file_gives_a_result_or_a_clear_error(folder, count):
    @settings(max_examples=count)
    @given(st.sampled_from(SAMPLES), st.lists(edits, min_size=1, max_size=4))
    def check(sample, changes):
        check_mangled(folder, sample, changes)

    check()


def test_bytes_that_an_open_file_could_not_decode_are_refused():
    stream = io.TextIOWrapper(io.BytesIO(b"a\xe9,a\xe8"), "utf-8", "surrogateescape")
    with pytest.raises(ValueError, match="pass encoding="):
        hj.read_hypergraph(stream)
