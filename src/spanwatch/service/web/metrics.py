"""Figures for Prometheus. With several workers, each counts in a folder that they share."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from starlette.types import Scope

from spanwatch.physics.levels import LEVELS

_COUNTED = CollectorRegistry()
_REQUESTS = Histogram(
    "spanwatch_request_seconds", "Time to answer.", ["route", "status"], registry=_COUNTED
)
READINGS = Counter("spanwatch_readings_stored", "New readings stored.", registry=_COUNTED)
_OF_THE_STATUS = frozendict(
    assessed_s_ago="Seconds since the spans were last assessed.",
    sensors="Sensors in use.",
    silent_sensors="Sensors that have stopped reporting.",
    waiting_sensors="Sensors with readings that wait to be assessed.",
    waiting_webhooks="Messages in the outbox.",
)


def count_request(scope: Scope, status: int, seconds: float) -> None:
    """Count by the route's pattern, since callers can make up paths without end."""
    route = getattr(scope.get("route"), "path", None)
    _REQUESTS.labels(
        f"{scope['method']} {route}" if route and status != 405 else "other", status
    ).observe(seconds)


@dataclass(frozen=True, eq=False)
class _State(Collector):
    status: Mapping[str, Any]
    levels: Mapping[int | None, int]
    alerts: Mapping[str, int]

    def collect(self) -> Iterator[GaugeMetricFamily]:
        for name, meaning in _OF_THE_STATUS.items():
            yield GaugeMetricFamily(f"spanwatch_{name}", meaning, self.status[name])
        yield GaugeMetricFamily(
            "spanwatch_problems", "Problems listed by /api/status.", len(self.status["problems"])
        )
        spans = GaugeMetricFamily("spanwatch_spans", "Spans by their level now.", labels=["level"])
        for level in (*range(len(LEVELS)), None):
            spans.add_metric(
                ["unknown" if level is None else str(level)], self.levels.get(level, 0)
            )
        alerts = GaugeMetricFamily("spanwatch_open_alerts", "Open alerts.", labels=["kind"])
        for kind, count in self.alerts.items():
            alerts.add_metric([kind], count)
        yield from (spans, alerts)


def exposition(
    status: Mapping[str, Any], levels: Mapping[int | None, int], alerts: Mapping[str, int]
) -> bytes:
    """Return every figure in Prometheus's text format."""
    registry = CollectorRegistry()
    registry.register(_State(status, levels, alerts))
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(_COUNTED)
    return generate_latest(registry)
