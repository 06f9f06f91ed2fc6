"""The asv suite; docs/tracking.md says how to run it."""

import os

# A BLAS thread that waits for work spins, which would count as CPU time.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
