"""The segment ops on the GPU's primitives."""

from opwright_kernels.primitives.cupy import segments
from opwright_kernels.segment.reductions import Reducers
from opwright_kernels.segment.statistics import Statistics

reducers = Reducers(segments)
statistics = Statistics(segments)
