"""One module for each command, named like it, that defines `command`: a function or a `typer.Typer`.

All of them are imported for ``--help``, so each imports numpy and the rest inside its function.
"""
