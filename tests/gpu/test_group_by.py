"""Each mode of the group-by on the device, in each form, against the reference on the host."""

import pytest
from hypothesis import given, settings

from gpu.transfers import download, upload
from library.segment.group_by_support import MODES, assert_same, groupings
from opwright import raw_ops

CALLS = [
    *[("SegmentReduce", {"mode": mode}) for mode in MODES],
    *[("SegmentCumulative", {"mode": mode}) for mode in ("sum", "max")],
    *[("SegmentQuantile", {"q": [0.3], "method": x}) for x in ("midpoint", "nearest")],
    ("SegmentArgMax", {}),
]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "attrs"), CALLS)
@settings(max_examples=12)
@given(case=groupings(("float64", "int64")))
def test_the_device_gives_the_references_results(name, attrs, case):
    op, arguments = case.call_of(name)
    arrays = {key: value for key, value in arguments.items() if hasattr(value, "shape")}
    got = getattr(raw_ops, op)(**arguments | upload(arrays), **attrs)
    assert_same(download([got])[0], case.run("numpy", name, **attrs))
