"""Each notebook runs in a real kernel, and its results bear out what its text says."""

import os
import sys
from pathlib import Path

import nbformat
import pytest
from jupyter_client import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

import hyperjax as hj

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))

# Each runs as a last cell, among the notebook's own variables.
CLAIMS = {
    "1-tour": """
np.testing.assert_allclose(ratios, 8**betas, rtol=1e-3)
np.testing.assert_allclose(slopes, 8**betas * np.log(8), rtol=1e-3)
assert (np.diff(petals["linear"]) > 0).all()
np.testing.assert_allclose(petals["max"], 1 / 8, atol=1e-3)
np.testing.assert_allclose(results["log-exp"].nodes[:3], 1 / 3, atol=1e-3)
""",
    "2-airports": """
assert list(result.top(3).index) == ["LEMD", "EGSS", "EDDM"]
assert list(result.top(3, of="layers").index) == ["Ryanair", "Easyjet", "Lufthansa"]
assert 0.75 < compared.tau.min(axis=None) < 0.85 and compared.ranks.loc["EGSS", "aggregate"] > 30
assert effects.index[0] == "Ryanair" and effects.loc["Lufthansa", "if_deleted"] > 0
assert (effects["first_order"] / effects["if_deleted"]).between(1, 2.2).all()
assert ranks.loc[["EHAM", "EGSS"], [2.1, 20]].to_numpy().tolist() == [[9, 1], [2, 20]]
""",
    "3-learning-exponents": """
assert hj.compare({"truth": truth, "twin": twin}).tau.min(axis=None) > 0.995
assert (abs(centre - [1.5, 0.5]) < errors).all() and (errors < 0.1 * centre).all()
losses, picked = verdict["loss"], verdict["winners picked"]
assert abs(losses["fitted"] - losses["truth"]) < 0.002
assert losses["fitted"] + 0.01 < min(losses["linear"], losses["degree"])
assert 0.005 < picked["fitted"] - picked["linear"] < 0.02
# One standard error away, the best log-likelihood is about a half lower.
profile = surface.min(0) - surface.min()
assert 0.3 < np.interp(centre[0] + errors[0] * np.array([-1, 1]), across, profile).mean() < 0.7
""",
    "4-detectability": """
assert mixed.plain_snr() < 1 and mixed.snr() > 3
assert one["Bethe Hessian"] > 0.6 and one.drop("Bethe Hessian").max() < 0.02
assert means.loc["inside the ellipse"].max() < 0.02 and means.loc["outside both"].min() > 0.15
band = means.loc["between the lines"]
assert band["Bethe Hessian"] > 0.5 and band.drop("Bethe Hessian").max() < 0.02
""",
    "5-school-and-senate": """
assert by_class.loc["hypergraph", "ARI"] > 0.9999 and by_class.loc["projection", "groups"] < 9
assert 0.97 < tuned["ARI"].max() < 1
assert by_party.loc["hypergraph", "ARI"] < by_party.loc["projection", "ARI"] < 0.3
assert {name[:5] for name in directions.iloc[0, :2]} == {"AIKEN", "Dole,"}
assert (directions["party right"] > 0.6).tolist() == [False, False, True, False]
assert accuracy.min(axis=None) > 0.7 and abs(accuracy.diff(axis=1)).max(axis=None) < 0.1
assert (accuracy["hypergraph"] > accuracy["projection"]).all()
""",
    "6-map-of-mathematics": """
assert data.network.num_edges == 822_059 and linear.top(10).sum() > 0.5
assert compared.tau.loc["damped", "questions"] > compared.tau.loc["linear", "questions"]
assert (compared.ranks.loc[["probability", "abstract-algebra"], "linear"] > 15).all()
subjects = field_of[["statistics", "group-theory", "matrices", "soft-question"]].tolist()
assert subjects == ["probability", "abstract-algebra", "linear-algebra", "reference-request"]
assert agreement.loc[1, "groups"] < len(fields)
assert agreement.loc[[1.5, 2]].iloc[:, 1].between(0.6, 0.75).all()
""",
}


def read(path):
    return nbformat.read(path, as_version=4)


def first_code(path):
    return next(cell.source for cell in read(path).cells if cell.cell_type == "code")


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs cells in a kernel of this Python, in an empty folder."""
    monkeypatch.setenv("PYTHONPATH", str(Path(hj.__file__).parents[1]))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setenv("JAX_PLATFORMS", "cpu")  # the claims are for the sizes that a CPU gets
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # idle threads spin, beside the other tests
    monkeypatch.delenv("MPLBACKEND", raising=False)
    if data := os.environ.get("HYPERJAX_DATA"):
        monkeypatch.setenv("HYPERJAX_DATA", str(Path(data).resolve()))

    def run(cells):
        manager = AsyncKernelManager(kernel_name="python3", ip="127.0.0.1")
        manager.kernel_spec.argv[0] = sys.executable
        client = NotebookClient(nbformat.v4.new_notebook(cells=cells), manager, timeout=900)
        return client.execute(cwd=tmp_path, cleanup_kc=True).cells

    return run


def test_every_notebook_has_claims():
    assert [path.stem for path in NOTEBOOKS] == list(CLAIMS)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_is_valid_with_no_outputs_and_the_same_setup(path):
    notebook = read(path)
    nbformat.validate(notebook)
    assert "widgets" not in notebook.metadata
    for cell in notebook.cells:
        assert not any(cell.get(key) for key in ("outputs", "execution_count", "attachments"))
    assert first_code(path) == first_code(NOTEBOOKS[0])


@pytest.mark.slow
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_runs_and_its_claims_hold(path, run, tmp_path, monkeypatch):
    cells = read(path).cells
    if any("datasets.load" in cell.source for cell in cells) and not os.getenv("HYPERJAX_DATA"):
        pytest.skip("HYPERJAX_DATA is not set")
    if path.stem in ("4-detectability", "5-school-and-senate"):
        monkeypatch.delenv("XLA_FLAGS")  # these solve for long enough to repay optimising
    claims = "import numpy as np\nassert jax.numpy.ones(1).dtype == 'float32'" + CLAIMS[path.stem]
    *cells, last, _ = run([*cells, nbformat.v4.new_code_cell(claims)])

    assert any("image/png" in output.get("data", {}) for output in last.outputs)
    (saved,) = tmp_path.glob("*.pdf")
    assert saved.stat().st_size > 10_000
    outputs = [output for cell in (*cells, last) for output in cell.get("outputs", [])]
    warnings = [output.text for output in outputs if "Warning" in output.get("text", "")]
    assert all("IProgress" in text for text in warnings)  # tqdm's, where ipywidgets is missing


@pytest.mark.slow
def test_setup_installs_only_what_is_missing_and_never_by_name(run, tmp_path, monkeypatch):
    monkeypatch.delenv("HYPERJAX_SOURCE", raising=False)
    (tmp_path / "checkout").mkdir()
    setup = first_code(NOTEBOOKS[0])
    sources = [
        "calls = []\nget_ipython().run_line_magic = lambda _, line: calls.append(line)",
        setup,
        "assert not calls\nreal = importlib.util.find_spec\n"
        "importlib.util.find_spec = lambda *a: None if a[0] == 'hyperjax' else real(*a)",
        "os.environ['HYPERJAX_SOURCE'] = 'checkout'",
        setup,
        "assert len(calls) == 1 and source == os.path.join(os.getcwd(), 'checkout')",
        "os.environ['HYPERJAX_SOURCE'] = 'hyperjax'",
        setup,
    ]
    with pytest.raises(CellExecutionError) as caught:
        run([nbformat.v4.new_code_cell(source) for source in sources])
    assert caught.value.evalue.startswith("hyperjax is not installed")
    assert caught.value.evalue.endswith("It is now 'hyperjax'.")
