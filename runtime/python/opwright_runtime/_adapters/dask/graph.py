"""Lines up the chunks of a call's inputs, and builds its tree of tasks."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph
from dask.tokenize import tokenize

from opwright_runtime._adapters._axes import Label
from opwright_runtime._adapters.dask.tasks import Job
from opwright_runtime.language.combining import Combine

_FAN_IN = 4


def _bytes_of(array: Any) -> float:
    return float(np.nan_to_num(array.size * array.dtype.itemsize, nan=np.inf))


def _is_expression(array: Any) -> bool:
    """With `array.query-planning` set, an array is a plan, whose keys are not yet settled."""
    return hasattr(array, "expr")


class Grid:
    """The inputs as Dask arrays that are cut alike along each size, and only where they may be."""

    def __init__(
        self, combine: Combine, inputs: Mapping[str, Any], labels: Mapping[str, list[Label]]
    ) -> None:
        self._labels = labels
        self._chunks: dict[Label, tuple[Any, ...]] = {}
        # The largest Dask array sets the cuts, since it would cost the most to move.
        lazy = [name for name, array in inputs.items() if isinstance(array, da.Array)]
        for name in sorted(lazy, key=lambda name: -_bytes_of(inputs[name])):
            for label, chunks in zip(labels[name], inputs[name].chunks, strict=True):
                if label[0] in (combine.over, *combine.keep):
                    self._chunks.setdefault(label, chunks)
        self._over = sorted(label for label in self._chunks if label[0] == combine.over)
        self._kept = sorted(self._chunks.keys() - self._over)
        self._skips_empty = combine.is_built_in
        aligned = {name: self._aligned(name, array) for name, array in inputs.items()}
        self._arrays = {k: v.optimize() if _is_expression(v) else v for k, v in aligned.items()}

    @property
    def has_unknown_positions(self) -> bool:
        return any(math.isnan(sum(self._chunks[label])) for label in self._over)

    def _aligned(self, name: str, array: Any) -> Any:
        pairs = zip(self._labels[name], array.shape, strict=True)
        wanted = [self._chunks.get(label, (size,)) for label, size in pairs]
        is_lazy = isinstance(array, da.Array)
        changes = {}
        for axis, chunks in enumerate(wanted):
            present = array.chunks[axis] if is_lazy else (array.shape[axis],)
            if math.isnan(sum(chunks) + sum(present)):
                # Each task checks that the chunks which it is given have the same length.
                if len(chunks) != len(present):
                    raise ValueError(
                        f"the chunks of {name} cannot be lined up with the other inputs', "
                        "since some sizes are unknown; call compute_chunk_sizes() first"
                    )
            elif chunks != present:
                changes[axis] = chunks
        if is_lazy and changes and array.size == 0:  # `rechunk` would leave it as it is.
            return da.empty(array.shape, dtype=array.dtype, chunks=tuple(wanted))
        if is_lazy:
            return array.rechunk(changes) if changes else array
        return da.from_array(array, tuple(changes.get(axis, -1) for axis in range(array.ndim)))

    def _places(self, labels: Sequence[Label]) -> Iterator[dict[Label, int]]:
        for place in itertools.product(*(range(len(self._chunks[x])) for x in labels)):
            yield dict(zip(labels, place, strict=True))

    def _key(self, name: str, place: Mapping[Label, int]) -> tuple[Any, ...]:
        return self._arrays[name].name, *(place.get(label, 0) for label in self._labels[name])

    def _starts(self, job: Job, kept: Mapping[Label, int]) -> list[tuple[Any, ...]]:
        places = list(self._places(self._over))
        if self._skips_empty:  # An op such as a maximum may refuse a chunk with nothing in it.
            filled = [p for p in places if all(self._chunks[x][i] for x, i in p.items())]
            places = filled or places[:1]
        begins = {x: [0, *itertools.accumulate(self._chunks[x])] for x in self._over}
        is_unknown, names, tasks = self.has_unknown_positions, list(self._arrays), []
        for place in places:
            begin = None if is_unknown else tuple(begins[x][i] for x, i in place.items())
            keys = [self._key(name, {**place, **kept}) for name in names]
            tasks.append((partial(job.start, names, begin), *keys))
        return tasks

    def reduce(self, job: Job, labels: list[Label], shape: Sequence[Any], dtype: Any) -> Any:
        """The output. The tree depends on the number of chunks alone, and so do its roundings."""
        token = tokenize(job, list(self._arrays.items()))
        name, wholes = f"{job.name}-{token}", [x for x in self._arrays if x not in job.cut]
        layer: dict[Any, Any] = {}
        for block, kept in enumerate(self._places(self._kept)):
            tasks, stage = self._starts(job, kept), "chunk"
            for depth in itertools.count():
                keys = [(f"{job.name}-{stage}-{token}", block, depth, i) for i in range(len(tasks))]
                layer.update(zip(keys, tasks, strict=True))
                if len(keys) == 1:
                    break
                tasks = [(job.merge, *keys[i : i + _FAN_IN]) for i in range(0, len(keys), _FAN_IN)]
                stage = "merge"
            finish = (partial(job.finish, wholes), *keys, *(self._key(x, kept) for x in wholes))
            layer[name, *(kept.get(label, 0) for label in labels)] = finish
        chunks = tuple(
            self._chunks[label] if label in self._kept else (math.nan if size is None else size,)
            for label, size in zip(labels, shape, strict=True)
        )
        arrays, meta = list(self._arrays.values()), np.empty((0,) * len(shape), dtype)
        if not _is_expression(arrays[0]):
            graph = HighLevelGraph.from_collections(name, layer, arrays)
            return da.Array(graph, name, chunks, meta=meta)
        outputs = [key for key in layer if key[0] == name]
        for array in arrays:
            layer.update(array.__dask_graph__())
        from_graph, _ = arrays[0].__dask_postpersist__()
        return from_graph(layer, meta, chunks, outputs, job.name)
