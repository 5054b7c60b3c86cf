"""Writes vocabulary.md from the table of quantities. Run it after changing that table."""

import math
from pathlib import Path

from spanwatch.quantities import PRECIPITATION_TYPES, QUANTITIES, Quantity
from spanwatch.tables.units import UNITS


def _row(quantity: Quantity) -> str:
    low, high = quantity.valid
    values = (
        f"{low:,.7g} to {high:,.7g} {quantity.unit}".strip()
        if math.isfinite(high)
        else quantity.kind
    )
    return f"| `{quantity.name}` | {quantity.role} | {values} | {quantity.aliases} |"


def page() -> str:
    """Return the page's text."""
    rows = "\n".join(map(_row, QUANTITIES.values()))
    units = "\n".join(
        f"- {dimension}: " + ", ".join(each.symbol for each in UNITS if each.dimension == dimension)
        for dimension in dict.fromkeys(each.dimension for each in UNITS)
    )
    return f"""# Vocabulary

Readers convert each known column to the name and unit below. Case, spaces and punctuation in a
header do not matter, and its unit may be in brackets or a suffix: `Wind (km/h)`, `wind_kmh`. A
column that states no unit keeps its values, under its name without the unit, such as `wind_speed`.

| Column | Role | Values | Other headers |
|---|---|---|---|
{rows}

In a mixture the earliest `precipitation_type` wins, and `mixed_precipitation` is true unless all
of it is liquid:
{", ".join(f"`{each}`" for each in PRECIPITATION_TYPES)}.

## Units

{units}
"""


if __name__ == "__main__":
    Path(__file__).with_name("vocabulary.md").write_text(page())
