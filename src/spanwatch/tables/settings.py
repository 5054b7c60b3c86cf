"""Checks what users choose with options and with ``--set``."""

from collections.abc import Collection, Mapping, Sequence

from pydantic import TypeAdapter, ValidationError

from spanwatch.errors import InputError
from spanwatch.tables.cells import quoted


def one_of[Choice: str](choices: Sequence[Choice], given: str, option: str) -> Choice:
    """Return the choice that is meant, in any letter case."""
    for choice in choices:
        if choice == given.strip().lower():
            return choice
    raise InputError(f"{option} {quoted(given)} is not one of {', '.join(choices)}.")


def checked_seed(seed: int) -> int:
    """Refuse a seed that one of the random generators would not take."""
    if not 0 <= seed < 2**31:
        raise InputError(f"--seed must be from 0 to {2**31 - 1}; got {seed}.")
    return seed


def read_settings[Settings](
    kind: type[Settings], given: Mapping[str, object], usable: Collection[str], owner: str
) -> Settings:
    """Return a dataclass of settings, with the `usable` ones that are given."""
    known, values = {name.lower(): name for name in usable}, {}
    for spelled, value in given.items():
        if (name := known.get(spelled.strip().lower().replace("-", "_"))) is None:
            raise InputError(
                f"--set: {owner} has no setting {quoted(spelled)}. It has {', '.join(usable)}."
            )
        values[name] = value
    try:
        return TypeAdapter(kind).validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"--set {first['loc'][0]}={first['input']}: {first['msg']}.") from None
