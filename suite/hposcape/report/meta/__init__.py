"""The tuning study as text, plots and a page."""
