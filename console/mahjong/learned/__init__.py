"""The player that is learnt from people's games. Only this package uses numpy."""

import os

# Our matrices are small, and the arena has a process on each core: more threads only contend.
if "OPENBLAS_NUM_THREADS" not in os.environ:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    import numpy  # noqa: F401

    del os.environ["OPENBLAS_NUM_THREADS"]
