"""Results as text, plots and HTML. Each kind of result has its own module or subpackage."""
