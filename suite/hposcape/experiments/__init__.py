"""Experiments on one resumable runner."""
