"""Lets `python -m robotgrid` work like the `robotgrid` command."""

from robotgrid.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
