"""The segment ops on the compiled primitives."""

from opwright_runtime._kernels.numba.primitives import segments
from opwright_runtime._kernels.numpy.segment import Reducers
from opwright_runtime._kernels.numpy.segment_statistics import Statistics

reducers = Reducers(segments)
statistics = Statistics(segments)
