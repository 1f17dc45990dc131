"""PyTorch layers that run on our ops."""

import warnings
from typing import Any

import torch
from torch import Tensor

import opwright
from opwright_dropins._tracing import fx_leaf

__all__ = ["EmbeddingBag"]

_sparse: Any = opwright.sparse
_EXTREMES = ("max", "min")
_MODES = ("sum", "mean", "sqrtn", *_EXTREMES)


class EmbeddingBag(torch.nn.EmbeddingBag):  # type: ignore[misc]
    """`torch.nn.EmbeddingBag`, with its constructor, attributes, `state_dict` and calls.

    `mode` may also be `"min"` or `"sqrtn"`. `per_sample_weights` serve `"mean"` and `"sqrtn"` too,
    and `sparse` and `scale_grad_by_freq` serve every mode.

    Example:
        >>> layer = EmbeddingBag.from_pretrained(torch.tensor([[1.0], [2.0], [6.0]]), padding_idx=0)
        >>> layer(torch.tensor([[1, 2, 0], [2, 0, 0]])).tolist()
        [[4.0], [6.0]]
    """

    __module__ = "opwright.nn"  # A pickled model names it.

    def forward(
        self, input: Tensor, offsets: Tensor | None = None, per_sample_weights: Tensor | None = None
    ) -> Tensor:
        """Reduce each bag of rows to one row.

        Args:
            input: The rows to look up: a vector, or a matrix or jagged tensor with a bag per row.
            offsets: For a vector, where each bag starts; and then, with `include_last_offset`,
                where the last one ends.
            per_sample_weights: The weight of each lookup, in the shape of `input`.
        """
        return _bags(
            self.weight,
            input,
            offsets,
            per_sample_weights,
            mode=self.mode,
            max_norm=self.max_norm,
            norm_type=self.norm_type,
            include_last_offset=self.include_last_offset,
            sparse_gradient=self.sparse,
            padding_index=self.padding_idx,
            scale_gradient_by_frequency=self.scale_grad_by_freq,
        )

    def __setattr__(self, name: str, value: Any) -> None:
        # Quantization gives each module a `qconfig`, but then chooses modules by their exact class.
        if name == "qconfig":
            warnings.warn(
                "PyTorch does not quantize an opwright.nn.EmbeddingBag, so it stays in floats. To "
                "quantize it, load its state_dict into a torch.nn.EmbeddingBag.",
                stacklevel=2,
            )
        super().__setattr__(name, value)


@fx_leaf
def _bags(
    table: Tensor,
    input: Tensor,
    offsets: Tensor | None,
    weights: Tensor | None,
    *,
    mode: str,
    max_norm: float | None,
    norm_type: float,
    include_last_offset: bool,
    **attrs: Any,
) -> Tensor:
    """A mistake raises the class of exception that PyTorch's layer raises for it."""
    _check(table, input, weights, mode)
    bounds = _bounds(input, offsets)
    indices, weights = _flat(input), None if weights is None else _flat(weights)
    if max_norm is not None:
        torch.embedding_renorm_(table.detach(), indices, max_norm, norm_type)
        if mode in _EXTREMES and table.requires_grad and torch.is_grad_enabled():
            table = table.clone()  # The gradient reads it, and the next call will write to it.
    if bounds.shape[0] == 1:  # No bag holds the lookups.
        indices, weights = indices[:0], None if weights is None else weights[:0]
        bounds = torch.zeros_like(bounds)
    try:
        bags: Tensor = _sparse.embedding_bag(
            table, indices, bounds, mode, weights=weights, tie_gradient="first", **attrs
        )
    except (opwright.InvalidArgumentError, TypeError) as error:
        raise RuntimeError(str(error)) from None
    # Then the last bag holds only what lies past the last offset.
    return bags[:-1] if include_last_offset and input.dim() == 1 else bags


def _check(table: Tensor, input: Tensor, weights: Tensor | None, mode: str) -> None:
    if mode not in _MODES:
        raise ValueError(f"mode must be one of {', '.join(_MODES)}, but is {mode!r}")
    if table.dim() != 2:
        raise ValueError(f"weight must have 2 dimensions, but has {table.dim()}")
    if weights is not None and weights.shape != input.shape:
        raise ValueError(
            f"per_sample_weights has shape {tuple(weights.shape)}, "
            f"but must have that of input, {tuple(input.shape)}"
        )
    if weights is not None and mode in _EXTREMES:
        raise NotImplementedError(f"mode {mode!r} takes no per_sample_weights")


def _bounds(input: Tensor, offsets: Tensor | None) -> Tensor:
    """Where each bag starts, and then where the last one ends."""
    if input.dim() == 2 and input.is_nested:
        return input.offsets()
    if input.dim() == 2:
        if offsets is not None:
            raise ValueError("each row of a 2-D input is a bag, so offsets must be None")
        return torch.arange(input.shape[0] + 1, device=input.device) * input.shape[1]
    if input.dim() != 1:
        raise ValueError(f"input must have 1 or 2 dimensions, but has {input.dim()}")
    if offsets is None or offsets.dim() != 1:
        raise ValueError("a 1-D input needs offsets, in a 1-D tensor")
    return torch.cat([offsets, offsets.new_full((1,), input.shape[0])])


def _flat(lookups: Tensor) -> Tensor:
    if lookups.dim() == 1:
        return lookups
    return (lookups.values() if lookups.is_nested else lookups).flatten()
