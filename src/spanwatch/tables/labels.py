"""Reads a yes-or-no column however it is spelled."""

import polars as pl

from spanwatch.tables.cells import CellError, quoted, trimmed

_YES = ("1", "+1", "yes", "y", "true", "t", "是", "有", "舞动", "wahr", "vrai", "verdadero")
_NO = (
    "0",
    "-1",
    "−1",
    "no",
    "n",
    "false",
    "f",
    "否",
    "无",
    "正常",
    "未舞动",
    "falsch",
    "faux",
    "falso",
)


def parse_yes_no(cells: pl.Series, positive: str | None = None) -> pl.Series:
    """Return booleans from 1/-1, 1/0, yes/no or true/false, or from two names, one `positive`."""
    text = cells.cast(pl.String)
    spellings = text.drop_nulls().unique()
    words = _normalised(spellings)
    present = words.drop_nulls().unique().sort().to_list()

    def rows_with(wanted: pl.Series) -> pl.Series:
        """Judge each spelling once, which is far quicker than judging each row."""
        marked = text.is_in(spellings.filter(wanted).implode())
        return (
            marked.scatter(text.is_in(spellings.filter(words.is_null()).implode()).arg_true(), None)
            if words.has_nulls()
            else marked
        )

    if positive is not None:
        wanted = _normalised(pl.Series([positive]))[0]
        others = [word for word in present if word != wanted]
        if len(others) > 1:
            listed = ", ".join(map(quoted, others[:4]))
            raise CellError(
                f"besides --positive {quoted(positive)} it holds {listed}. A label has two values."
            )
        return rows_with(words == wanted)
    if (bad := ~words.is_in([*_YES, *_NO])).any():
        raise CellError.among(
            cells, rows_with(bad), "is not a label",
            "Use 1/-1, 1/0, yes/no or true/false, or name the galloping value with --positive.",
        )  # fmt: skip
    if {"1", "0", "-1"} <= set(present):
        rarer = min("0", "-1", key=lambda word: rows_with(words == word).sum())
        raise CellError.among(
            cells, rows_with(words == rarer), "is a third value among 1, 0 and -1",
            "Use one value for quiet rows, and leave unknown labels empty.",
        )  # fmt: skip
    return rows_with(words.is_in(_YES))


def _normalised(spellings: pl.Series) -> pl.Series:
    return trimmed(spellings).str.strip_chars("'").str.to_lowercase().str.replace(r"[.,]0*$", "")
