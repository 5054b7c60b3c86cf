"""Finds the columns that a model can learn from."""

from collections.abc import Sequence

from spanwatch.quantities import BY_ANY_NAME, QUANTITIES, Kind, Role
from spanwatch.tables.cells import quoted
from spanwatch.tables.headers import plain
from spanwatch.tables.table import Table

_BOOKKEEPING = frozenset(
    {"id", "index", "row", "record", "unnamed0", "simulated", "probability", "predicted"}
)


def named_features(
    table: Table, label: str | None, named: str | Sequence[str], problems: list[str], option: str
) -> list[str]:
    """Return the columns that an option names, adding to `problems` any that cannot be used."""
    names = []
    spellings = named.split(",") if isinstance(named, str) else named
    for wanted in filter(None, map(str.strip, spellings)):
        name = table.find(wanted)
        if name is None:
            problems.append(f"{option}: there is no column {quoted(wanted)}. {table.hint(wanted)}")
        elif name == label:
            problems.append(f"{option}: {quoted(wanted)} is the label. Take it out.")
        elif name in BY_ANY_NAME and BY_ANY_NAME[name].kind in (Kind.TEXT, Kind.TIME):
            problems.append(f"{option}: {quoted(wanted)} is not a measurement. Take it out.")
        else:
            names.append(name)
    if not names and not problems:
        problems.append(f"{option} names no column. Give names with commas between them.")
    return list(dict.fromkeys(names))


def default_features(table: Table, label: str | None) -> list[str]:
    """Return the weather and line columns, or if there are none, all that hold numbers."""
    measured = [
        name
        for quantity in QUANTITIES.values()
        if quantity.role in (Role.WEATHER, Role.LINE) and quantity.kind is not Kind.TEXT
        if (name := table.name_of(quantity)) and name != label and not shares_sensor(name, label)
    ]
    return measured or sorted(
        name
        for name, column in table.columns.items()
        if (not column.quantity or column.quantity.role is Role.TOWER)
        and name != label
        and not is_key(table, name)
        if plain(name) not in _BOOKKEEPING and table.looks_numeric(name)
    )


def shares_sensor(name: str, label: str | None) -> bool:
    """Stations report freezing rain from the very sensor that reports icing."""
    return name == "precipitation_type" and label is not None and "icing" in plain(label)


def is_key(table: Table, name: str) -> bool:
    """Tell whether a column says whose row it is, and measures nothing."""
    column = table.columns[name]
    is_key = column.quantity is not None and column.quantity.role in (Role.KEY, Role.MARK)
    return is_key or column.header in table.time_headers or plain(name) == "simulated"
