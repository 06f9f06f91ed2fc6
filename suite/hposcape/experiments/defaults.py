"""Defaults that the functions and the commands share. It imports nothing, so that ``--help`` stays quick."""

EVALUATIONS = 100
SEEDS = 30
TIMEOUT = 3600.0
