"""PyTorch layers that run on our ops."""

import torch
from torch import Tensor

import opwright

__all__ = ["EmbeddingBag"]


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
        weights = per_sample_weights
        if weights is not None and weights.shape != input.shape:
            raise ValueError(
                f"per_sample_weights has shape {tuple(weights.shape)}, "
                f"but must have that of input, {tuple(input.shape)}"
            )
        bounds = self._bounds(input, offsets)
        indices, weights = _flat(input), None if weights is None else _flat(weights)
        if self.max_norm is not None:
            torch.embedding_renorm_(self.weight.detach(), indices, self.max_norm, self.norm_type)
        if bounds.shape[0] == 1:  # No bag holds the lookups.
            indices, weights = indices[:0], None if weights is None else weights[:0]
            bounds = torch.zeros_like(bounds)
        bags = opwright.sparse.embedding_bag(
            self.weight,
            indices,
            bounds,
            self.mode,
            weights=weights,
            sparse_gradient=self.sparse,
            padding_index=self.padding_idx,
            scale_gradient_by_frequency=self.scale_grad_by_freq,
            tie_gradient="first",
        )
        # Then the last bag holds only what lies past the last offset.
        return bags[:-1] if self.include_last_offset and input.dim() == 1 else bags

    def _bounds(self, input: Tensor, offsets: Tensor | None) -> Tensor:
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
    return (lookups.values() if lookups.is_nested else lookups).reshape(-1)
