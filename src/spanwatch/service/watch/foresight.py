"""Alerts on the forecast: one of each kind for a line, naming its worst span."""

import polars as pl
import sqlalchemy as sa

from spanwatch.outlook.result import Outlook
from spanwatch.physics.levels import LEVELS
from spanwatch.service.context import Context
from spanwatch.service.store.alerts import IS_OPEN, Ledger
from spanwatch.service.store.schema import alerts
from spanwatch.service.times import spoken
from spanwatch.service.watch.hysteresis import RELEASE


def follow_forecast(context: Context, ledger: Ledger, outlook: Outlook, is_fresh: bool) -> None:
    """An alert ends only when a fresh forecast clears its whole line and covers its own span."""
    query = sa.select(alerts).where(IS_OPEN, alerts.c.subject.startswith("forecast "))
    raised = {(each.line, each.kind): each for each in ledger.connection.execute(query)}
    alert_at, spans, galloping = context.settings.alert_at, outlook.spans, pl.col("galloping_alert")
    worst_first = {
        "level": spans.filter(pl.col("level") >= alert_at).sort(
            "ratio", descending=True, maintain_order=True
        ),
        "galloping": spans.filter(galloping == "warning").sort(
            "galloping_from", maintain_order=True
        ),
    }
    lasts = {
        "level": pl.col("ratio") >= RELEASE * context.thresholds[alert_at - 1],
        "galloping": galloping.is_in(["watch", "warning"]),
    }
    for kind, reached in worst_first.items():
        for worst in reached.unique("line", keep="first", maintain_order=True).to_dicts():
            level = worst["level"] if kind == "level" else None
            what = (
                f"level {level}, {LEVELS[level].name.lower()}," if level else "a galloping warning"
            )
            when = spoken(worst["first_hour" if level else "galloping_from"].timestamp())
            found = {"span": worst["span"], "message": f"Forecast: {what} by {when}"}
            if not (alert := raised.get((worst["line"], kind))):
                about = {
                    "kind": kind,
                    "subject": f"forecast {worst['line']}",
                    "line": worst["line"],
                }
                ledger.start(
                    **about,
                    **found,
                    level=level,
                    simulated=outlook.simulated,
                    started_at=ledger.now,
                )
            elif level and level > alert.level:
                ledger.change(alert.id, "escalated", **found, level=level)
            elif level == alert.level and (alert.span, alert.message) != tuple(found.values()):
                ledger.change(alert.id, None, **found)
    if not is_fresh:
        return
    lasting = {kind: set(spans.filter(holds)["line"]) for kind, holds in lasts.items()}
    unknown = set(spans.filter(pl.col("unknown_hours") > 0).select("line", "span").iter_rows())
    for (line, kind), alert in raised.items():
        if line not in lasting[kind] and (line, alert.span) not in unknown:
            ledger.change(alert.id, "ended", ended_at=ledger.now)
