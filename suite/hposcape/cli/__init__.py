"""The `hposcape` command."""
