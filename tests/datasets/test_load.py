"""No test here reaches the real addresses: each has a mirror on loopback, which may be closed."""

import functools
import hashlib
import http.server
import io
import re
import socket
import threading

import numpy as np
import pytest
from tqdm import tqdm

import hyperjax as hj
from hyperjax.datasets import _catalogue, _fetch
from tests.io.files import zipped
from tests.io.records import DATA, real_data

NAME = "senate-committees"
FILES = {
    f"{NAME}/{part}-{NAME}.txt": text.encode()
    for part, text in {
        "hyperedges": "4,3\n3,2\n",
        "node-names": "Ann\nBo\nCy\nDee\n",
        "node-labels": "1\n1\n2\n1\n",
        "label-names": "Whig\nTory\n",
    }.items()
}
FIRST = next(iter(FILES))


def fill(folder, files=FILES):
    (folder / NAME).mkdir(parents=True, exist_ok=True)
    for path in files:
        (folder / path).write_bytes(FILES[path])
    return folder


@pytest.fixture(autouse=True)
def closed(tmp_path, monkeypatch):
    """The address of a mirror that is down."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    for variable in "no_proxy", "NO_PROXY":
        monkeypatch.setenv(variable, "127.0.0.1")
    monkeypatch.setenv("HYPERJAX_MIRROR", address)
    monkeypatch.setattr(_fetch, "_WAITS", (0, 0))
    monkeypatch.setenv("HYPERJAX_CACHE", str(tmp_path / "cache"))
    return address


def register(monkeypatch, address):
    remotes = [
        _fetch.Remote(path, f"sha256:{hashlib.sha256(data).hexdigest()}", f"{address}/{path}")
        for path, data in FILES.items()
    ]
    monkeypatch.setattr(_fetch, "registry", lambda: remotes)
    monkeypatch.delenv("HYPERJAX_DATA", raising=False)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The paths that a server of FILES was asked for."""
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            if (fault := tmp_path / "faults" / str(len(asked))).exists():
                self.send_response(int(fault.read_text()))
                self.send_header("Content-Length", "99")  # and then the connection drops
                self.end_headers()
            else:
                super().do_GET()

        def log_request(self, *_):
            asked.append(self.path[1:])

    handler = functools.partial(Handler, directory=fill(tmp_path / "site"))
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        register(monkeypatch, address := f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HYPERJAX_MIRROR", f"{address}/")
        yield asked
        server.shutdown()


def test_files_are_downloaded_once_and_again_if_damaged(served, tmp_path, monkeypatch):
    monkeypatch.delenv("HYPERJAX_MIRROR")  # the registry has the same server
    data = hj.datasets.load(NAME)
    hj.datasets.load(NAME)
    assert (served, data.folder) == (list(FILES), tmp_path / "cache" / NAME)
    (tmp_path / "cache" / FIRST).write_text("4,3\n")
    assert (hj.datasets.load(NAME).network.num_edges, served[4:]) == (2, [FIRST])


def test_labels_follow_the_nodes_of_a_part(served):
    data = hj.datasets.load(NAME)
    part = data.network.largest_component()
    assert (data.label_names, data.labels.tolist()) == (["Whig", "Tory"], [0, 0, 1, 0])
    assert (part.node_names, data.labels_for(part).tolist()) == (["Bo", "Cy", "Dee"], [0, 1, 0])
    other = hj.Hypergraph.from_edges([["Cy", "Ann"]])
    assert data.labels_for(other, names=True).tolist() == ["Tory", "Whig"]
    assert "Stewart and Woon" in repr(data)
    with pytest.raises(KeyError, match="no node is named 0"):
        data.labels_for(hj.sunflower(1))


def test_the_local_folder_comes_first_and_is_never_changed(served, tmp_path, monkeypatch):
    monkeypatch.setenv("HYPERJAX_DATA", str(local := fill(tmp_path / "local")))
    assert (hj.datasets.load(NAME).folder, served) == (local / NAME, [])
    (local / FIRST).unlink()
    assert (hj.datasets.load(NAME).label_names, served) == (["Whig", "Tory"], [FIRST])
    assert not (local / FIRST).exists()
    (local / FIRST).write_text("mine")
    with pytest.raises(ValueError, match="is not the published file"):
        hj.datasets.load(NAME)
    assert (local / FIRST).read_text() == "mine"


@pytest.mark.parametrize(("content", "cause"), [(b"4,3\n", "SHA256"), (None, "404")])
def test_a_bad_download_is_not_kept(served, tmp_path, content, cause):
    file = tmp_path / "site" / FIRST
    file.write_bytes(content) if content else file.unlink()
    with pytest.raises(OSError, match=cause):
        hj.datasets.load(NAME)
    assert list((tmp_path / "cache" / NAME).iterdir()) == []


@pytest.mark.parametrize(
    ("statuses", "succeeds"), [([503, 200], True), ([429, 500, 502], False), ([403], False)]
)
def test_a_passing_fault_is_tried_again(served, tmp_path, statuses, succeeds):
    (tmp_path / "faults").mkdir()
    for k, status in enumerate(statuses):
        (tmp_path / "faults" / str(k)).write_text(str(status))
    if succeeds:
        assert hj.datasets.load(NAME).network.num_edges == 2
    else:
        with pytest.raises(OSError, match=str(statuses[-1])):
            hj.datasets.load(NAME)
    assert served.count(FIRST) == len(statuses) + succeeds


def test_a_slow_download_shows_its_progress(served, monkeypatch):
    shown = io.StringIO()
    monkeypatch.setattr(_fetch, "progress", lambda name, **k: tqdm(None, name, file=shown, **k))
    hj.datasets.load(NAME)
    assert f"{FIRST}:   0%" in shown.getvalue()
    assert "8.00/8.00" in shown.getvalue()


def test_a_multiplex_gets_its_groups_from_a_file_within_a_zip(served, tmp_path, monkeypatch):
    mpx = b"#ACTOR ATTRIBUTES\ngroup,STRING\n#ACTORS\na,G2/G1\nb,NA\nc,G1\n#EDGES\na,b,x\n"
    address, links = _fetch.registry()[0].url.removesuffix(FIRST), b"x c b\nx b a\n"
    (tmp_path / "site" / "x.edges").write_bytes(links)
    remotes = [
        _fetch.Remote(path, f"sha256:{hashlib.sha256(data).hexdigest()}", address + name)
        for path, data, name in [
            ("cs-aarhus/x_multiplex.edges", links, "x.edges"),
            ("mpx/x.mpx", mpx, "x.zip#data/x.mpx"),
        ]
    ]
    entry = _catalogue.CATALOGUE["cs-aarhus"]._replace(attributes=remotes[1])
    monkeypatch.setitem(_catalogue.CATALOGUE, "cs-aarhus", entry)
    monkeypatch.setattr(_fetch, "registry", lambda: remotes[:1])
    monkeypatch.delenv("HYPERJAX_MIRROR")  # both addresses are the local server's
    with pytest.warns(UserWarning, match=r"(?s)lack their groups.*x\.zip#data/x\.mpx"):
        assert hj.datasets.load("cs-aarhus").labels is None
    (tmp_path / "site" / "x.zip").write_bytes(zipped({"data/x.mpx": mpx}))
    data = hj.datasets.load("cs-aarhus")
    assert data.labels.tolist() == [0, -1, 1]
    assert data.labels_for(data.network, names=True).tolist() == ["G1", None, "G2"]
    assert data.network.node_attributes["a"] == {"group": "G2/G1", "label": "G2"}


@real_data
def test_the_real_multiplexes_have_their_groups():
    firm, staff = map(hj.datasets.load, ["lazega-law-firm", "cs-aarhus"])
    table = np.loadtxt(DATA / "lazega-law-firm/Lazega-Law-Firm_nodes.txt", int, skiprows=1)
    assert firm.labels.tolist() == (table[:, 3] - 1).tolist()
    assert staff.network.node_attributes["U3"] == {"group": "G2", "role": "Postdoc", "label": "G2"}
    assert np.bincount(staff.labels + 1).tolist() == [6, 6, 14, 8, 7, 4, 7, 8, 1]


def test_offline_the_error_says_what_to_do(closed, tmp_path, monkeypatch):
    register(monkeypatch, closed)
    fill(tmp_path / "cache", [FIRST])
    with pytest.raises(OSError, match="could not download") as caught:
        hj.datasets.load(NAME)
    message = str(caught.value)
    wanted = re.findall(f"^  {closed}/(.*)", message, re.MULTILINE)
    assert wanted == list(FILES)[1:]
    assert f"in {tmp_path / 'cache' / NAME}\n" in message
    fill(tmp_path / "cache", wanted)
    assert hj.datasets.load(NAME).network.num_edges == 2


def test_the_catalogue_and_the_registry_agree():
    folders = dict.fromkeys(file.path.split("/")[0] for file in _fetch.registry())
    assert list(folders) == hj.datasets.names() == hj.datasets.table().index.tolist()
    with pytest.raises(ValueError, match="did you mean 'eu-air'"):
        hj.datasets.load("euair")


@real_data
@pytest.mark.parametrize(
    ("name", "counts"),
    {
        "contact-high-school-classes": (327, 7_818, 9),
        "SN-congress-bills": (294, 29_157, 2),
        "senate-committees": (282, 315, 2),
        "walmart-trips": (88_860, 69_906, 11),
        "tags-math-sx": (1_629, 822_059, 0),
        "tags-ask-ubuntu": (3_029, 271_233, 0),
        "eu-air": (450, 3_588, 0),
        "cs-aarhus": (61, 620, 8),
        "london-transport": (369, 441, 0),
        "lazega-law-firm": (71, 2_223, 3),
    }.items(),
)
def test_the_real_ones(name, counts):
    h = (data := hj.datasets.load(name)).network
    assert (h.num_nodes, h.num_edges, len(data.label_names)) == counts
    if data.labels is not None and isinstance(h, hj.Hypergraph):
        groups = np.array((DATA / name / f"label-names-{name}.txt").read_text().splitlines())
        published = np.loadtxt(DATA / name / f"node-labels-{name}.txt", int) - 1
        assert data.labels.tolist() == published.tolist()
        assert data.labels_for(h, names=True).tolist() == groups[published].tolist()
