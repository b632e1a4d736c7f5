"""The Python API. The names in `__init__.pyi` are public; every other module is internal."""

import lazy_loader

# Each name is imported on first use: `--help` and `runs list` must not wait for numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
