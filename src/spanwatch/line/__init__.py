"""Towers, spans and conductors."""

lazy from spanwatch.line.conductors import Catalogue, list_conductors
lazy from spanwatch.line.options import LineOptions

__all__ = ["Catalogue", "LineOptions", "list_conductors"]
