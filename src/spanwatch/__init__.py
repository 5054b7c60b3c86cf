"""Tells a grid operator which spans of an overhead line will ice up and gallop."""

lazy from spanwatch.cluster import on_cluster
lazy from spanwatch.errors import SpanwatchError
lazy from spanwatch.pictures import read_picture
lazy from spanwatch.report.results import to_json, write_report
lazy from spanwatch.tables.cleaning import clean_table
lazy from spanwatch.tables.inspection import inspect_table
lazy from spanwatch.tables.options import ReadOptions
lazy from spanwatch.tables.read import read_table
lazy from spanwatch.tables.write import write_table

__all__ = [
    "ReadOptions",
    "SpanwatchError",
    "clean_table",
    "inspect_table",
    "on_cluster",
    "read_picture",
    "read_table",
    "to_json",
    "write_report",
    "write_table",
]
