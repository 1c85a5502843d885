"""Imported once by the fork server, so that each page's process has these modules loaded."""

import gc
import os
from importlib import import_module

# One thread each: pages already run in parallel, and floating-point sums are then reproducible.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")
os.environ["MPLBACKEND"] = "agg"

for module in (
    "triagelab.site.cells.kernel",
    "matplotlib.backends.backend_agg",
    "matplotlib.backends.backend_svg",
    "sklearn.feature_extraction.text",
    "sklearn.linear_model",
    "sklearn.model_selection",
    "sklearn.naive_bayes",
    "sklearn.pipeline",
    "rich.console",
    "typer",
):
    import_module(module)
gc.freeze()
