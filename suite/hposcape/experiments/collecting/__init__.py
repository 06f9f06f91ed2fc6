"""Measuring a function on a grid, into a scenario."""
