import gc

from hypothesis import HealthCheck, settings

# Beside PyTorch's and JAX's many objects, Numba would spend a fifth of its time in the collector.
gc.set_threshold(100_000)

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
# For `pytest --hypothesis-profile=fuzz`, which tries new cases in each run.
settings.register_profile(
    "fuzz", settings.get_profile("quick"), derandomize=False, max_examples=1000, print_blob=True
)
settings.load_profile("quick")

pytest_plugins = ["packages"]
collect_ignore = ["fixtures", "frozen"]
