"""The helper that programs import from `torch_scatter.utils`."""

from torch import Tensor

__all__ = ["broadcast"]


def broadcast(src: Tensor, other: Tensor, dim: int) -> Tensor:
    """Expand `src` to the shape of `other`.

    A vector runs along `dim`. The dimensions of any other tensor are the first ones of `other`.
    """
    before = [1] * (dim % other.dim() if src.dim() == 1 else 0)
    after = [1] * (other.dim() - len(before) - src.dim())
    return src.view(before + list(src.shape) + after).expand_as(other)
