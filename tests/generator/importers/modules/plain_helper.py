try:
    import not_installed_anywhere
except ImportError:
    not_installed_anywhere = None


def double(x):
    return 2 * x
