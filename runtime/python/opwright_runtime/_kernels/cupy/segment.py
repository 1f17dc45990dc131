"""The segment ops on the GPU's primitives."""

from opwright_runtime._kernels.cupy.primitives import segments
from opwright_runtime._kernels.numpy.segment import Reducers
from opwright_runtime._kernels.numpy.segment_statistics import Statistics

reducers = Reducers(segments)
statistics = Statistics(segments)
