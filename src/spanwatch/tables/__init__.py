"""Reads users' tables into the vocabulary, and writes results."""
