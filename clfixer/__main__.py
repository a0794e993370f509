"""Lets `python -m clfixer` run the command."""

from clfixer.cli import main

raise SystemExit(main())
