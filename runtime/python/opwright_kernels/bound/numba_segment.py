"""The segment ops on the compiled primitives."""

from opwright_kernels.primitives.numba import segments
from opwright_kernels.segment.reductions import Reducers
from opwright_kernels.segment.statistics import Statistics

reducers = Reducers(segments)
statistics = Statistics(segments)
