"""Feeds a trained galloping model with the weather and ice at each wire."""

from collections.abc import Mapping

import numpy as np

from spanwatch.arrays import Floats
from spanwatch.errors import InputError
from spanwatch.galloping.model import Model
from spanwatch.galloping.prediction import judge
from spanwatch.outlook.weather import Weather
from spanwatch.quantities import BY_ANY_NAME
from spanwatch.tables.records import Records

_FROM_THE_OUTLOOK = (
    "air_temp_c", "wind_speed_m_s", "normal_wind_m_s", "wind_line_angle_deg", "precipitation_mm",
    "radial_ice_mm", "diameter_mm", "bundle",
)  # fmt: skip
_FROM_THE_WEATHER = (
    "wind_gust_m_s", "wind_from_deg", "humidity_pct", "dew_point_c", "pressure_hpa", "visibility_m",
    "cloud_base_m", "warmest_aloft_c", "precipitation_type",
)  # fmt: skip


def check_features(model: Model, weather: Weather) -> None:
    """Refuse, by name, each feature that this outlook cannot supply."""
    table, problems = weather.readings.table, []
    for name in model.feature_names:
        if name in _FROM_THE_WEATHER:
            if name not in table.readable and (
                name != "humidity_pct" or "dew_point_c" not in table.readable
            ):
                problems.append(f"{name}, which {table.source} lacks")
        elif name not in _FROM_THE_OUTLOOK:
            unitless = name in BY_ANY_NAME and BY_ANY_NAME[name].name != name
            problems.append(name + (", which it learned with no unit" if unitless else ""))
    if problems:
        raise InputError(
            f"--model needs what an outlook cannot supply: {'; '.join(problems)}. Train it again,"
            " with --features or --unit."
        )


def probabilities(
    model: Model, at_wires: Mapping[str, Floats], time: Floats, known: Floats
) -> Floats:
    """Return the model's probability for ``[wire, hour]``; NaN where it cannot judge."""
    readings = {
        name: np.broadcast_to(at_wires[name], known.shape).ravel() for name in model.feature_names
    }
    if "precipitation_mm" in readings and not model.recipe.method.derives_inputs:
        readings["precipitation_mm"] = readings["precipitation_mm"] * model.origin.step_s / 3600
    series = np.repeat(np.arange(len(known)), len(time))
    verdict = judge(
        model, Records(readings, {}, series, [], np.tile(time, len(known)), zoned=False)
    )
    return np.where(
        verdict.judged.reshape(known.shape) & (known > 0),
        verdict.probability.reshape(known.shape),
        np.nan,
    )
