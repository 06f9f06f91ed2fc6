"""Tuning an optimizer's own options, after Lindauer, Feurer, Eggensperger, Biedenkapp and Hutter (2019)."""
