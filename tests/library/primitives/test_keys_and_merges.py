"""The key, sort and merge primitives, and the compiled ones when their work is cut into parts."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coo_support import assert_equal, random_tensor
from opwright_kernels.coo import steps
from opwright_kernels.primitives.numba import threads
from opwright_kernels.primitives.numba.backend import PRIMITIVES as COMPILED
from opwright_kernels.primitives.numpy import keys
from opwright_kernels.primitives.numpy.backend import PRIMITIVES as REFERENCE
from opwright_kernels.primitives.numpy.entries import Entries, offsets_from_counts
from opwright_kernels.primitives.numpy.sets import Keep, Sets

both = pytest.mark.parametrize("using", [REFERENCE, COMPILED], ids=["numpy", "numba"])
int64s = st.integers(0, 5) | st.integers(-(2**63), 2**63 - 1) | st.sampled_from([2**61, 2**62])
seeds = st.integers(0, 10**6).map(np.random.default_rng)


@pytest.fixture(scope="module", autouse=True)
def many_small_parts():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(threads, "MIN_WORK_PER_PART", 16)
        patch.setattr(threads, "thread_count", lambda: 3)
        yield


def assert_all_equal(got, want):
    for got_part, want_part in zip(got, want, strict=True):
        assert_equal(got_part, want_part)


@both
@given(st.lists(int64s) | st.lists(st.integers(0, 9)))
def test_sort_keys_is_stable(using, numbers):
    numbers = np.array(numbers, np.int64)
    order = np.argsort(numbers, kind="stable")
    assert_all_equal(using.sort_keys(numbers), (numbers[order], order))


@both
@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: rng.integers(-(2**63), 2**63 - 1, n),
        lambda rng, n: rng.integers(0, 50, n),
        lambda rng, n: (1 << rng.integers(0, 63, n)) + rng.integers(0, 99, n),
        lambda rng, n: np.append(rng.integers(0, 10**6, n), [2**63 - 1, -(2**63)]),
        lambda rng, n: np.full(n, 7),
    ],
    ids=["wide", "few", "clusters", "outliers", "equal"],
)
def test_sort_keys_beyond_the_cache(using, draw):
    numbers = draw(np.random.default_rng(0), 30_000)
    order = np.argsort(numbers, kind="stable")
    assert_all_equal(using.sort_keys(numbers), (numbers[order], order))


@both
@given(seeds, st.lists(st.sampled_from([1, 3, 2**18, 2**27, 2**63 - 1]), min_size=1, max_size=4))
def test_sort_indices_of_any_width(using, rng, shape):
    indices = np.stack([rng.choice([0, size // 2, size - 1], 100) for size in shape], axis=1)
    order = np.lexsort(indices.T[::-1])
    assert_all_equal(using.sort_indices(indices, shape), (indices[order], order))


@both
@given(st.sets(int64s), st.lists(int64s))
def test_find(using, stored, wanted):
    stored, wanted = sorted(stored), [*wanted, *sorted(stored)[::3]]
    want = [stored.index(key) if key in stored else -1 for key in wanted]
    assert using.find(np.array(stored, np.int64), np.array(wanted, np.int64)).tolist() == want


@given(st.sets(int64s), st.sets(int64s))
def test_merge(a, b):
    a, b = np.array(sorted(a), np.int64), np.array(sorted(b), np.int64)
    union, a_slots, b_slots = keys.merge(a, b)
    assert_all_equal((union, union[a_slots], union[b_slots]), (np.union1d(a, b), a, b))


@both
@given(seeds, st.sampled_from([(50,), (7, 9), (3, 4, 5)]))
def test_unravel_undoes_positions(using, rng, shape):
    indices = random_tensor(rng, shape, 60).indices
    positions = steps.positions_in(using, indices, shape)
    assert_equal(positions, np.ravel_multi_index(indices.T, shape))
    assert_equal(using.unravel(positions, shape), indices)


@given(seeds, st.sampled_from([(150,), (9, 12), (4, 5, 6)]), st.sampled_from([0, 3, 90]))
def test_align_in_parts(rng, shape, count):
    a, b = (Entries(*random_tensor(rng, shape, n)[:2]) for n in rng.permutation([count, 90]))
    arguments = a, b, shape, np.array(-1, np.float32)
    assert_all_equal(COMPILED.align(*arguments), REFERENCE.align(*arguments))


@pytest.mark.parametrize("fault", [[1, 0], [0, 0]], ids=["swap", "repeat"])
def test_align_sees_disorder_anywhere_even_between_parts(fault):
    good = Entries(np.arange(0, 120, 3)[:, None], np.ones(40, np.float32))
    for at in range(59):
        bad = Entries(np.arange(0, 120, 2)[:, None], np.ones(60, np.float32))
        bad.indices[at : at + 2] = bad.indices[np.add(at, fault)]
        for pair in (bad, good), (good, bad):
            assert COMPILED.align(*pair, [120], np.array(0, np.float32)) is None


@given(
    seeds,
    st.sampled_from([1, 2, 25]),
    st.sampled_from([1, 2**55]),
    st.builds(Keep, st.booleans(), st.booleans(), st.booleans()),
)
def test_combine_sets_in_parts(rng, count, spacing, keep):
    def draw():
        offsets = offsets_from_counts(rng.choice([0, 1, 2, 3, 17, 30, 70], count))
        return Sets(rng.integers(-70, 70, offsets[-1]) * spacing, offsets)

    a, b = draw(), draw()
    want = REFERENCE.combine_sets(a, b, keep)
    assert_all_equal(COMPILED.combine_sets(a, b, keep), want)
    rows = np.arange(2 * count).reshape(count, 2)
    assert_equal(*(using.ragged_indices(rows, want.offsets) for using in (COMPILED, REFERENCE)))


@both
def test_the_last_put_wins_however_the_work_is_cut(using):
    target = np.zeros(3, np.float32)
    using.put_in_order(target, np.arange(3000) % 3, np.arange(3000, dtype=np.float32))
    assert target.tolist() == [2997, 2998, 2999]
