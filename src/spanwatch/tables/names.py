"""How one file's name for a tower or a line finds the same in another file."""

import polars as pl


def fold_name(column: str) -> pl.Expr:
    """Return names without what spellings differ in: case, width, and ``#012`` against ``12``."""
    plain = pl.col(column).str.normalize("NFKC").str.to_lowercase()
    return plain.str.replace(r"^#?0*(\w)", "$1").str.strip_suffix("#")
