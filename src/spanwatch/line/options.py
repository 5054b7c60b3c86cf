"""What a user can say about a line that its file does not."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spanwatch.tables.read import TableSource


@dataclass(frozen=True, kw_only=True)
class LineOptions:
    """How to complete a line.

    Attributes
    ----------
    fill
        A value for each empty cell of a column, in the vocabulary's unit, as in
        ``{"conductor": "Drake", "design_ice_mm": 15}``.
    conductors
        A table of conductors that adds to the catalogue.
    sheet
        The line's sheet in a workbook.
    only_places
        Whether only the route matters, so that no conductor or design ice is needed.
    """

    fill: Mapping[str, object] = field(default_factory=dict)
    conductors: TableSource | None = None
    sheet: str | None = None
    only_places: bool = False
