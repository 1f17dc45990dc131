"""One package for each library whose arrays an op takes. `_core.foreign` imports them."""
