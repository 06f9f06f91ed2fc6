"""A comparison of optimizers as text, as plots and as an HTML page."""
