"""The vocabulary: every column that spanwatch knows, with its unit, aliases, range and role."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from spanwatch.physics.phase import Falling


class Role(StrEnum):
    """What a column is for."""

    KEY = "key"
    PLACE = "place"
    WEATHER = "weather"
    LINE = "line"
    OUTCOME = "outcome"
    MARK = "mark"
    TOWER = "tower"


class Kind(StrEnum):
    """What a column's cells hold."""

    NUMBER = "number"
    BEARING = "bearing"
    TIME = "time"
    TEXT = "text"
    YES_NO = "yes or no"
    PRECIPITATION_TYPE = "precipitation type"


_SUFFIXES = frozendict({"°C": "c", "%": "pct", "°": "deg", "m/s": "m_s"})


@dataclass(frozen=True)
class Quantity:
    """One column of the vocabulary. A column whose unit is not stated goes by its `stem`."""

    stem: str
    role: Role
    unit: str = ""
    valid: tuple[float, float] = (-math.inf, math.inf)
    aliases: str = ""
    """Other headers, separated by commas. Case, spaces and punctuation do not matter."""
    kind: Kind = Kind.NUMBER
    unit_goes_unsaid: bool = False
    """Whether a header with no unit can only mean `unit`."""

    @property
    def name(self) -> str:
        """The column's name once its values are in `unit`."""
        suffix = _SUFFIXES.get(self.unit, self.unit.lower())
        return f"{self.stem}_{suffix}" if suffix else self.stem


def _text(stem: str, aliases: str, role: Role = Role.KEY) -> Quantity:
    return Quantity(stem, role, aliases=aliases, kind=Kind.TEXT)


def _angle(stem: str, role: Role, low: float, high: float, aliases: str) -> Quantity:
    return Quantity(stem, role, "°", (low, high), aliases, unit_goes_unsaid=True)


def _string_readings(prefix: str, chinese: str, moment: str) -> tuple[Quantity, ...]:
    """Terminals send a string's force and angles now, and at its greatest and least force."""

    def named(*aliases: str) -> str:
        return ", ".join(prefix.replace("_", " ") + alias for alias in aliases)

    return (
        Quantity(
            f"{prefix}tension", Role.LINE, "N", (0, 5e6),
            named("string tension", "suspended load") + f", {chinese}拉力, {chinese}综合悬挂载荷",
        ),
        _angle(
            f"{prefix}deflection", Role.LINE, -90, 90,
            named("deflection angle", "wind deflection angle", "swing angle")
            + f", {moment}风偏角, {moment}时风偏角",
        ),
        _angle(
            f"{prefix}inclination", Role.LINE, -90, 90,
            named("inclination angle", "tilt angle")
            + f", {moment}倾斜角, {moment}偏斜角, {moment}时倾斜角",
        ),
    )  # fmt: skip


_ALL = (
    Quantity(
        "time", Role.KEY, kind=Kind.TIME,
        aliases="timestamp, datetime, date and time, valid, valid time, observation time, obs time,"
        " reading time, 时间, 采集时间, 监测时间, 观测时间, 日期时间",
    ),
    _text(
        "site",
        "station, tower, site id, station id, tower id, site name, station name, tower name,"
        " 杆塔单元, 杆塔, 杆塔号, 杆塔编号, 站点, 站号,"
        " tower no, tower number, structure, pylon, support",
    ),
    _text("line", "line name, line id, circuit, 线路名, 线路名称, 线路"),
    _text("wire", "phase, 相别, 相位"),
    _text("member", "ensemble member"),
    Quantity("latitude", Role.PLACE, valid=(-90, 90), aliases="lat, 纬度, 北纬"),
    Quantity("longitude", Role.PLACE, valid=(-180, 360), aliases="lon, long, lng, 经度, 东经"),
    Quantity(
        "elevation", Role.PLACE, "m", (-500, 9000),
        "altitude, elev, ground level, ground elevation, 海拔, 高程",
    ),
    Quantity("wind_height", Role.PLACE, "m", (0.5, 500), "anemometer height"),
    Quantity(
        "wind_speed", Role.WEATHER, "m/s", (0, 115),
        "wind, wind spd, wind velocity, ws, wspd, 风速, 平均风速",
    ),
    Quantity(
        "wind_gust", Role.WEATHER, "m/s", (0, 115),
        "gust, gusts, wind gusts, gust speed, wind gust speed, max wind speed, wind speed max,"
        " 阵风, 最大风速, 极大风速",
    ),
    Quantity(
        "wind_from", Role.WEATHER, "°", (0, 360),
        "wind direction, wind dir, wind from direction, wd, wdir, 风向, 平均风向",
        Kind.BEARING, unit_goes_unsaid=True,
    ),
    Quantity(
        "air_temp", Role.WEATHER, "°C", (-90, 60),
        "temp, temperature, air temperature, ambient temperature, ambient temp, air t, t air,"
        " air tc, ta,"
        " dry bulb, dry bulb temperature, 温度, 气温, 环境温度",
    ),
    Quantity(
        "dew_point", Role.WEATHER, "°C", (-95, 40),
        "dew point temp, dew point temperature, dewpt, td, 露点, 露点温度",
    ),
    Quantity(
        "humidity", Role.WEATHER, "%", (0, 105),
        "rh, relative humidity, rel hum, rel humidity, 湿度, 相对湿度, 环境湿度",
        unit_goes_unsaid=True,
    ),
    Quantity(
        "precipitation", Role.WEATHER, "mm", (0, 2000),
        "precip, prcp, precip amount, precipitation amount, total precipitation, total precip,"
        " rain, rainfall, 降水, 降水量, 降雨量, 雨量",
    ),
    Quantity(
        "precipitation_type", Role.WEATHER, kind=Kind.PRECIPITATION_TYPE,
        aliases="precip type, ptype, weather, weather code, weather codes, wx, wx codes,"
        " present weather, wmo code, 天气, 天气现象",
    ),
    Quantity(
        "pressure", Role.WEATHER, "hPa", (300, 1100),
        "air pressure, station pressure, stn press, surface pressure, barometric pressure,"
        " atmospheric pressure, pres, bp, 气压",
    ),
    Quantity("visibility", Role.WEATHER, "m", (0, 500_000), "vis, 能见度"),
    Quantity("cloud_base", Role.WEATHER, "m", (0, 30_000), "ceiling, cloud base height, 云底高度"),
    Quantity("warmest_aloft", Role.WEATHER, "°C", (-90, 60)),
    Quantity(
        "illuminance", Role.WEATHER, "lx", (0, 200_000),
        "illumination, light intensity, 光照, 光照强度", unit_goes_unsaid=True,
    ),
    Quantity(
        "normal_wind", Role.WEATHER, "m/s", (0, 115),
        "normal wind speed, vertical wind speed, vertical wind, crosswind, 垂直风速",
    ),
    _angle("wind_line_angle", Role.WEATHER, 0, 180, "风线夹角, 风向夹角"),
    Quantity(
        "radial_ice", Role.LINE, "mm", (-5, 500),
        "ice, ice thickness, equivalent ice thickness, 覆冰厚度, 等值覆冰厚度, 冰厚",
    ),
    *_string_readings("", "", ""),
    *_string_readings("max_", "最大", "最大拉力"),
    *_string_readings("min_", "最小", "最小拉力"),
    Quantity(
        "current", Role.LINE, "A", (0, 20_000), "load current, line current, 电流",
        unit_goes_unsaid=True,
    ),
    Quantity("diameter", Role.LINE, "mm", (1, 100), "conductor diameter, 导线直径"),
    Quantity("bundle", Role.LINE, valid=(1, 12), aliases="subconductors, 分裂数"),
    _text("picture", "image, photo, 图片, 照片", Role.LINE),
    Quantity(
        "galloping", Role.OUTCOME, kind=Kind.YES_NO,
        aliases="gallop, galloped, 舞动, 是否舞动, 舞动状态",
    ),
    Quantity("amplitude", Role.OUTCOME, "m", (0, 30), "galloping amplitude, 舞动幅值, 振幅, 幅值"),
    Quantity("health", Role.OUTCOME, valid=(0, 1), aliases="health value"),
    Quantity("level", Role.OUTCOME, valid=(0, 6), aliases="health level"),
    Quantity("flat_ice_gain", Role.OUTCOME, "mm", (0, 200), "measured flat ice, ice accretion"),
    _text("conductor", "conductor type, conductor name, 导线型号", Role.TOWER),
    Quantity(
        "design_ice", Role.TOWER, "mm", (0.1, 200), "design ice thickness, 设计冰厚, 设计覆冰厚度"
    ),
    Quantity("attachment_height", Role.TOWER, "m", (2, 400), "conductor height, 挂点高度"),
    _text("terrain", "", Role.TOWER),
    Quantity("wind_factor", Role.TOWER, valid=(0.1, 4)),
    _text("kind", "tower kind, tower type, structure type, 杆塔类型", Role.TOWER),
    Quantity("horizontal_tension", Role.TOWER, "N", (100, 2e6), "水平张力"),
    Quantity("reference_temp", Role.TOWER, "°C", (-60, 150), "reference temperature"),
    Quantity("spare_clearance", Role.TOWER, "m", (-50, 500)),
    Quantity("phase_dx", Role.TOWER, "m", (-60, 60)),
    Quantity("phase_dz", Role.TOWER, "m", (-60, 60)),
    Quantity("voltage", Role.TOWER, "kV", (0.1, 1200), "电压等级"),
    Quantity("rating", Role.TOWER, "A", (1, 50_000), "ampacity", unit_goes_unsaid=True),
    _text("earth_wire", "ground wire, shield wire, 地线型号", Role.TOWER),
    Quantity("earth_wire_design_ice", Role.TOWER, "mm", (0.1, 200)),
    Quantity("string_weight", Role.TOWER, "N", (0, 1e5), "insulator weight"),
    *(
        Quantity(stem, Role.MARK, kind=Kind.YES_NO)
        for stem in (
            "mixed_precipitation", "precipitation_trace", "precipitation_partial",
            "flat_ice_gain_trace", "modelled",
        )
    ),
)  # fmt: skip

QUANTITIES: Mapping[str, Quantity] = frozendict({each.name: each for each in _ALL})
"""Every quantity by its full name."""

BY_ANY_NAME: Mapping[str, Quantity] = frozendict({each.stem: each for each in _ALL}, **QUANTITIES)
"""Every quantity by its full name and by its stem."""

SERIES_KEYS = ("line", "site", "wire", "member")
"""The columns that tell one series of readings from another."""

PRECIPITATION_TYPES = tuple(each.name.lower() for each in Falling)
"""In a mixture the earliest of these wins."""
