"""A local server that answers as Open-Meteo and IEM are documented to."""

import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

_WEATHER = {
    "temperature_2m": ("°C", -2.0),
    "dew_point_2m": ("°C", -2.5),
    "relative_humidity_2m": ("%", 96),
    "precipitation": ("mm", 1.5),
    "weather_code": ("wmo code", 66),
    "surface_pressure": ("hPa", 900.0),
    "wind_speed_10m": ("m/s", 9.0),
    "wind_direction_10m": ("°", 350),
    "wind_gusts_10m": ("m/s", 14.0),
    "visibility": ("m", 3000.0),
    "temperature_925hPa": ("°C", 8.0),
    "temperature_850hPa": ("°C", 3.0),
    "temperature_700hPa": ("°C", -6.0),
}


class StandIn(ThreadingHTTPServer):
    """`troubles` are served first, each a status, a body and headers; None never answers."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.troubles, self.closing = [], [], threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


def error(status, reason, **headers):
    return status, json.dumps({"error": True, "reason": reason}), headers


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path, query = urlsplit(self.path).path, dict(parse_qsl(urlsplit(self.path).query))
        self.server.requests.append((path, query))
        if self.server.troubles:
            answer = self.server.troubles.pop(0)
        else:
            answer = 200, _asos(query) if path.endswith("asos.py") else _open_meteo(path, query), {}
        if answer is None:
            self.server.closing.wait(5)
            return
        self.send_response(answer[0])
        for name, value in answer[2].items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(answer[1].encode())

    def log_message(self, *_):
        pass


def _open_meteo(path, query):
    if path == "/v1/archive":
        first, last = (
            datetime.fromisoformat(query[end]).replace(tzinfo=UTC)
            for end in ("start_date", "end_date")
        )
        days = (last - first).days + 1
    else:
        past = int(query.get("past_days", 0))
        first = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(
            past
        )
        days = int(query.get("forecast_days", 7)) + past
    times = [first + timedelta(hours=hour) for hour in range(24 * days)]
    as_seconds = query.get("timeformat") == "unixtime"
    units = {"time": "unixtime" if as_seconds else "iso8601"}
    hourly = {
        "time": [
            int(each.timestamp()) if as_seconds else f"{each:%Y-%m-%dT%H:%M}" for each in times
        ]
    }
    for name in query["hourly"].split(","):
        unit, value = _WEATHER[name]
        if unit == "m/s" and query.get("wind_speed_unit") != "ms":
            unit, value = "km/h", 3.6 * value
        if path == "/v1/ensemble" and name == "visibility":
            unit, value = "undefined", None
        for member in ("", "_member01", "_member02") if path == "/v1/ensemble" else ("",):
            units[name + member], hourly[name + member] = unit, [value] * (len(times) - 1) + [None]
    places = [
        {
            "latitude": round(float(north), 1),
            "longitude": round(float(east), 1),
            "generationtime_ms": 0.1,
            "utc_offset_seconds": 0,
            "elevation": 950.0,
        }
        | ({"location_id": number} if number else {})
        | {"hourly_units": units, "hourly": hourly}
        for number, (north, east) in enumerate(
            zip(query["latitude"].split(","), query["longitude"].split(","), strict=True)
        )
    ]
    return json.dumps(places if len(places) > 1 else places[0])


def _asos(query):
    first, end = (datetime.fromisoformat(query[name]) for name in ("sts", "ets"))
    lines = ["station,valid,tmpf,sknt,p01i,wxcodes,ice_accretion_1hr"]
    for hour in range((end - first).days * 24 if query["station"] == "KMSN" else 0):
        for minute, total in (20, "0.01"), (53, "0.03"):
            time = first + timedelta(hours=hour, minutes=minute)
            lines.append(f"MSN,{time:%Y-%m-%d %H:%M},30.2,10,{total},-FZRA,{total}")
    return "\n".join(lines) + "\n"
