"""Puts results into words, charts and pages. Nothing here computes a figure."""
