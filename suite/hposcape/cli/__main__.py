"""Run the command line as ``python -m hposcape.cli``."""

from hposcape.cli.main import main

if __name__ == "__main__":
    main()
