"""The gradients of our ops. They take tensors, and are differentiable in their turn."""
