import re
import subprocess
import sys
from pathlib import Path

import pytest

from examples import airports, phase_diagram

ROOT = Path(__file__).parent.parent
NAN = re.compile(r"\bnanj?\b", re.IGNORECASE)
BLOCKS = {
    page.name: blocks
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if (blocks := re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
}


@pytest.mark.parametrize("page", BLOCKS)
@pytest.mark.slow
def test_the_code_on_a_page_runs(page, capsys):
    exec(compile("\n".join(BLOCKS[page]), page, "exec"), {})
    assert not NAN.search(capsys.readouterr().out)


def test_nan_is_recognised_however_it_is_printed():
    spellings = ["nan", "[1. nan]", "a nan, b", "NaN", "-NAN.", "x=nan", "(nan+nanj)", "1+nanj"]
    assert all(map(NAN.search, spellings))
    assert not any(map(NAN.search, ["dominant", "Nancy", "nan_to_num"]))


@pytest.mark.slow
def test_the_quick_start_ranks_a_file_and_draws_it(tmp_path):
    (tmp_path / "edges.txt").write_text("hub,a\nhub,b\nhub,$c^$\n")
    command = [sys.executable, "-m", "examples.quickstart", tmp_path / "edges.txt"]
    output = subprocess.check_output([*command, "--plot", tmp_path / "a.png"], cwd=ROOT, text=True)
    assert "nodes: hub 0.5, " in output
    assert "Gradient of the linear score of hub" in output
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_the_airports_example_runs_on_any_multiplex(tmp_path, capsys):
    links = ["red hub a", "red hub b", "red hub c", "red a b", "blue hub a", "blue c d"]
    (tmp_path / "routes.edges").write_text("\n".join(links))
    airports.main(tmp_path)
    output = capsys.readouterr().out
    assert re.search(r"^hub( +1){5}$", output, re.MULTILINE)
    assert re.search(r"^red( +1){3}$", output, re.MULTILINE)


@pytest.mark.slow
def test_the_phase_diagram_shows_what_only_belief_propagation_sees(tmp_path):
    plain, bp, louvain, best = phase_diagram.main(600, 3, tmp_path / "a.png")
    assert plain[1, 0] == 0 < 0.4 < bp[1, 0]  # pairs repel, and triples attract
    assert min(plain[2, 2], bp[2, 2], louvain[2, 2], best[1, 0] / bp[1, 0]) > 0.9
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_importing_is_light_and_leaves_jax_alone():
    code = (
        "import sys, jax; before = dict(jax.config.values); import hyperjax;"
        "print(before.items() <= jax.config.values.items(),"
        "{'pandas', 'matplotlib', 'sklearn', 'tqdm', 'scipy', 'equinox', 'optax', 'numba', 'pooch'}"
        "& set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT).split() == [
        b"True",
        b"set()",
    ]
