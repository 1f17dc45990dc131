try:
    import not_installed_anywhere  # noqa: F401
except ImportError:
    pass


def double(x):
    return 2 * x
