"""Lets ``python -m spanwatch`` stand for ``spanwatch``."""

from spanwatch.cli import main

main()
