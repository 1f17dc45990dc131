"""Ops inside `jax.shard_map`, against JAX's own. The two devices need a process of their own."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
import jax, jax.numpy as jnp, numpy as np, opwright, theirs

jax.config.update("jax_num_cpu_devices", 2)
P, mesh = jax.P, jax.sharding.Mesh(jax.devices(), "d")
table, lookups = jnp.arange(1.0, 9).reshape(4, 2) / 8, jnp.array([0, 1, 1, 0, 1, 1, 0, 1])


def ours(t, i):
    bags = opwright.sparse.embedding_bag(t, i, [0, len(i)], "sum", weights=t[i, 0])
    return theirs.core.times(bags, b=t[0]) + theirs.core.times(t[1], b=t[1])


def native(t, i):
    return (t[i] * t[i, :1]).sum(0, keepdims=True) * t[0] + t[1] ** 2


def scanned(layer):
    def run(t, i):
        step = lambda state, ids: (jnp.tanh(layer(t, ids) + state), None)
        return jax.lax.scan(step, layer(t, i), i.reshape(2, 2))[0]

    return run


def outside(layer, specs=(P(), P("d"))):
    sharded = jax.shard_map(layer, mesh=mesh, in_specs=specs, out_specs=P("d"))
    return jax.grad(lambda t, i: sharded(t, i).sum())


def inside(layer):
    step = jax.grad(lambda t, i: jax.lax.pmean(layer(t, i).sum(), "d"))
    return jax.shard_map(step, mesh=mesh, in_specs=(P(), P("d")), out_specs=P())


def replicated(layer):
    return jax.shard_map(layer, mesh=mesh, in_specs=P(), out_specs=P())


for make in [
    outside,
    inside,
    replicated,
    lambda layer: outside(layer, (P("d"), P())),
    lambda layer: outside(scanned(layer)),
    lambda layer: jax.jacfwd(inside(layer)),
]:
    found, expected = (jax.jit(make(layer))(table, lookups) for layer in (ours, native))
    np.testing.assert_allclose(found, expected, rtol=1e-5)

total = lambda t, i: opwright.math.unsorted_segment_sum(t, i[:4], 2)
assert inside(total)(table, lookups).tolist() == [[1, 1]] * 4  # without jit
impure = lambda t, i: theirs.core.jitter(t[i, 0]) + 0 * theirs.core.square(t[i, 1])
assert jax.jit(outside(impure))(table, lookups)[:, 0].tolist() == [3, 5, 0, 0]
"""


@pytest.mark.slow
def test_gradients_are_summed_over_the_devices(jax, theirs):
    environment = os.environ | {
        "OPWRIGHT_BACKEND": "numpy",
        "JAX_PLATFORMS": "cpu",
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    subprocess.run([sys.executable, "-c", PROGRAM], env=environment, check=True)
