"""The landscape methods."""
