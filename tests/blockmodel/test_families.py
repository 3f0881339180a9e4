import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from hyperjax import blockmodel as bm
from hyperjax.networks import BySize
from tests.blockmodel import cases
from tests.blockmodel.cases import DEGREES, FAMILIES, Q, close

HALVES = np.array([[1, -1], [-1, 1]]) / 2


@pytest.mark.parametrize("family", FAMILIES)
def test_an_affinity_and_its_messages_are_sums_over_label_tuples(family):
    members = np.array([[0.2, 0.5, 0.3], [1, 0, 0], [0.6, 0, 0.4], [0.1, 0.1, 0.8]])
    evaluate = jax.value_and_grad(lambda v, model: model.affinity(v, model.proportions))
    value, slopes = jax.jit(evaluate)(members, cases.model(family))
    omega = cases.omega(family, 4)
    close(value, cases.contract(omega, members))
    slope = np.asarray(slopes)[1]
    close(float(value) + slope - slope @ members[1], cases.contract(omega, members[[0, 2, 3]]))


@pytest.mark.parametrize("family", FAMILIES)
def test_blocks_and_snr_follow_their_definitions(family):
    model = cases.model(family)
    blocks = {k: cases.blocks(family, k) for k in DEGREES}
    close(model.blocks().stacked, list(blocks.values()))
    squares = sum((k - 1) * DEGREES[k] * np.kron(c, c) for k, c in blocks.items())
    close(model.snr(), abs(np.linalg.eigvals(squares)).max())
    mean = sum((k - 1) * DEGREES[k] * c for k, c in blocks.items())
    close(model.plain_snr(), abs(np.linalg.eigvals(mean)).max() ** 2 / 13)
    assert model.balanced is (family in ("planted", "pairwise"))
    assert (model.num_groups, model.sizes) == (3, (2, 4))


@pytest.mark.parametrize("family", FAMILIES)
def test_sampled_label_tuples_have_the_right_chances(family):
    h, labels = cases.model(family).sample(20_000, seed=1)
    for size in DEGREES:
        codes = (5 ** labels[cases.edges_of(h, size)]).sum(1)  # it counts the members by group
        every = cases.written_out(size, lambda z: sum(5**s for s in z)).astype(int).ravel()
        chances = (cases.omega(family, size) * cases.chances(size)).ravel()
        expected = len(codes) * np.bincount(every, chances)
        found = np.bincount(codes, minlength=len(expected))
        assert (abs(found - expected) <= 4.5 * np.sqrt(expected)).all()


def test_many_groups_are_drawn_in_their_proportions():
    q = np.arange(101, 401) / 75150
    h, labels = bm.planted({3: 6}, {3: 0.5}, proportions=q).sample(30_000)
    groups = labels[cases.edges_of(h, 3)]
    assert (np.ptp(groups, axis=1) == 0).mean() == pytest.approx(0.5, abs=0.01)
    assert np.bincount(groups.ravel()) / groups.size == pytest.approx(q, abs=1e-3)


def test_huge_edges_stay_in_range(float32):
    model = bm.planted({2000: 1}, {2000: 0.5})
    close(model.snr(), 1999 * 0.25)
    evaluate = jax.jit(lambda members: model.affinity(members, model.proportions))
    close(evaluate(np.full((2000, 2), 0.5)), 1)
    close(evaluate(np.repeat(np.eye(2), 1000, axis=0)), 0.5)


def test_pairwise_projects_blocks_and_refuses_only_to_sample_strong_ones():
    model = bm.pairwise({2: [[0.8, 0.2], [0.2, 0.8]]}, {2: 4})
    close(model.blocks()[2], 0.6 * HALVES)
    for size in 5, 5000:
        model = bm.pairwise({size: 0.9 * HALVES}, {size: 1})
        close(model.snr(), (size - 1) * 0.81)
        with pytest.raises(ValueError, match=f"cannot be sampled: divide those of size {size}"):
            model.sample(10_000)


def test_a_faulty_family_is_reported():
    class Doubled(bm.Affinity):
        def __call__(self, members, q):
            return 2 + 0 * members.sum()

    with pytest.raises(ValueError, match="Doubled must give 1 when every member is q"):
        bm.Blockmodel(Doubled(), {2: 1}, Q).blocks()
    negative = eqx.tree_at(lambda m: m.affinity.bonus, cases.model("own"), jnp.array(-1.05))
    with pytest.raises(ValueError, match="Rewarding is negative for some edges of size 2"):
        negative.sample(100)


def test_the_repr_is_short():
    sizes = dict.fromkeys(range(2, 302), 0.5)
    assert repr(bm.planted(sizes, BySize.of(sizes, "p"), 3, theta=np.ones(9))) == (
        "Blockmodel(AllOrNothing, 3 groups, 300 sizes from 2 to 301, degree-corrected)"
    )


C = {2: 1}
P = {2: 0.5}


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: bm.planted([5], P), TypeError, "degrees must map each size"),
        (lambda: bm.planted({2: -1}, P), ValueError, r"nonnegative and finite \(size 2\)"),
        (lambda: bm.planted({1: 1, 2: 1}, P), ValueError, "at least 2 members"),
        (lambda: bm.planted({2: 1, 3: 1}, P), ValueError, "degrees has size 3"),
        (lambda: bm.planted(C, {2: 0.5, 3: 1.5}), ValueError, r"from 0 to 1 \(size 3\)"),
        (lambda: bm.planted(C, {2: np.nan}), ValueError, "within must be finite"),
        (lambda: bm.planted(C, {2: [0.5, 0.5]}), ValueError, "one number for each size"),
        (lambda: bm.planted(C, P, 1), ValueError, "num_groups must be at least 2"),
        (lambda: bm.planted(C, P, 2.5), TypeError, "num_groups must be an integer"),
        (lambda: bm.planted(C, P, 2, proportions=Q), ValueError, "2 groups, but 3 proportions"),
        (lambda: bm.planted(C, P, proportions=[1, 0]), ValueError, "must be positive"),
        (lambda: bm.planted(C, P, proportions=[9, 1]), ValueError, "too small for groups this"),
        (lambda: bm.planted(C, P, theta=[1, -1]), ValueError, "theta must be nonnegative"),
        (lambda: bm.planted(C, P, theta=[0, 0]), ValueError, "theta must not all be 0"),
        (lambda: bm.planted(C, P, theta=1), ValueError, "one number for each node"),
        (lambda: bm.planted(C, P, theta="ab"), TypeError, "real numbers"),
        (lambda: bm.all_or_nothing({2: [2, 1]}, C), ValueError, "more than all the edges"),
        (lambda: bm.pairwise({2: np.ones((2, 3))}, C), ValueError, "square"),
        (lambda: bm.mixture({2: [1]}, np.eye(2), C), ValueError, "a row for each of the 1 types"),
        (lambda: bm.table({2: [[1, 2], [3, 4]]}, C), ValueError, "symmetric"),
        (lambda: bm.table({3: np.ones((2, 2))}, {3: 1}), ValueError, r"shape \(2, 2, 2\)"),
        (lambda: bm.table({2: np.ones((2, 2))}, {3: 1}), ValueError, "no value for size 3"),
        (lambda: bm.Blockmodel(len, C, Q), TypeError, "subclass of hj.blockmodel.Affinity"),
        (lambda: bm.planted(C, P).spectrum("B"), ValueError, "'plain' or 'bp'"),
        (lambda: cases.model("table").spectrum("bp"), ValueError, "only for a balanced model"),
        (lambda: bm.graph_snr(-1, 1), ValueError, "a must be nonnegative"),
    ],
)
def test_bad_input_is_refused(build, error, message):
    with pytest.raises(error, match=message):
        build()
