import os
import sqlite3
from contextlib import closing

import pytest
import standardwebhooks
from hypothesis import given
from hypothesis import strategies as st
from lines import RAIN, weather
from serving import at, bearer, ice

from spanwatch.service.watch import webhooks
from spanwatch.service.watch.hysteresis import BETWEEN, OFF, ON, Sample, episodes


def spans_of(alerts):
    return [(each["started_at"], each["ended_at"], each["level"]) for each in alerts]


def test_a_level_that_wavers_is_one_episode(service):
    # Level 2 begins at 4.5 mm, and its alert ends an hour after the ice falls below 3.6 mm.
    for row in ice(1, 4.6, 4.4, 4.6, 3.8, 3.8, 3.8, 3, 4.6, 3, 3):
        service.post("/api/readings", [row])
        service.run_to(5)
    assert spans_of(service.alerts("level")) == [(at(0.5), None, 2)]
    service.feed(ice(3, 5, first=5.5), now=6)
    assert spans_of(service.alerts("level")) == [(at(0.5), at(5.5), 2), (at(6), None, 2)]


def test_an_alert_holds_while_its_sensor_is_silent_or_faulty(service):
    service.feed(ice(9, 9), now=0.5)
    service.run_to(200)
    service.feed(ice(None, -4, -4, -4, first=200), now=201.5)
    assert [(each["kind"], each["open"]) for each in service.alerts()] == [
        ("level", True), ("silent", False), ("fault", True),
    ]  # fmt: skip
    service.feed(ice(0, 0, 0, first=202), now=203)
    assert not service.get("/api/alerts", open=True)


def test_an_episode_that_was_over_before_it_arrived_is_on_record(service):
    service.feed(ice(0, 0, first=500), now=500.5)
    service.feed(ice(0, 9, 0, 0, 0), now=500.5)
    assert spans_of(service.alerts()) == [(at(0.5), at(2), 3)]
    assert service.span()["level"] == 0


def test_a_late_reading_joins_two_episodes(service):
    service.feed(ice(9, 0, 0, 0, 0, 9), now=2.5)
    service.feed(ice(9, first=1.2), now=2.5)
    first, second = service.alerts()
    assert spans_of([first]) == [(at(0), None, 3)]
    assert service.get(f"/api/alerts/{second['id']}")["history"][-1]["event"] == "merged"


def test_the_record_keeps_who_acknowledged_and_a_rise_asks_again(service):
    ann = service.post("/api/tokens", {"name": "Ann", "role": "operate"})["token"]
    service.feed(ice(5), now=0.25)
    path = f"/api/alerts/{service.alerts()[0]['id']}"
    service.client.post(f"{path}/acknowledge", json={"note": "Seen"}, headers=bearer(ann))
    again = service.post(f"{path}/acknowledge")
    assert (again["acknowledged_by"], again["acknowledged_at"]) == ("Ann", at(0.25))
    assert service.get("/api/alerts", acknowledged=False) == []
    service.feed(ice(13, first=0.5), now=0.5)
    record = service.get(path)
    assert (record["level"], record["acknowledged_by"]) == (5, None)
    assert [tuple(each.values()) for each in record["history"]] == [
        ("raised", at(0.25), None, None),
        ("acknowledged", at(0.25), "Ann", "Seen"),
        ("escalated", at(0.5), None, None),
    ]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"wind_speed_m_s": 10, "wind_from_deg": 270}, "enough crosswind"),
        ({"wind_speed_m_s": 10}, "enough crosswind"),
        ({"wind_speed_m_s": 10, "wind_from_deg": 0}, None),
        ({"galloping": True}, "terminal reports"),
        ({"amplitude_m": 2}, "terminal reports"),
        ({"max_tension_n": 9000, "min_tension_n": 4000}, "swings widely"),
    ],
)
def test_galloping_alerts_even_at_a_low_level(start, given, words):
    service = start()
    service.feed(ice(0.7, **given), now=0)
    found = service.alerts("galloping")
    assert [words in each["message"] for each in found] == ([True] if words else [])
    assert service.span()["galloping"] == ("warning" if words else "none")


def test_a_dead_anemometer_does_not_end_a_galloping_alert(start):
    service = start()
    service.feed(ice(2, wind_speed_m_s=10) + ice(2, 2, 2, 2, first=0.5), now=2)
    assert [each["open"] for each in service.alerts("galloping")] == [True]
    service.feed(ice(2, 2, 2, first=2.5, wind_speed_m_s=1), now=3.5)
    assert [each["open"] for each in service.alerts("galloping")] == [False]


def test_a_forecast_alerts_for_its_line_until_a_later_one_clears_it(service):
    service.forecast(weather((24, {}), (6, RAIN | {"wind_speed_m_s": 9.0}), (18, {})))
    service.run_to(0)
    service.run_to(1)
    assert [(each["kind"], each["source"], each["line"]) for each in service.alerts()] == [
        ("level", "forecast", "North"), ("galloping", "forecast", "North"),
    ]  # fmt: skip
    service.forecast(weather((24, {}), (24, {"precipitation_mm": None})))
    service.run_to(1)
    assert len(service.get("/api/alerts", open=True)) == 2
    service.forecast(weather((48, {})))
    service.run_to(1)
    assert not service.get("/api/alerts", open=True)


@given(st.lists(st.sampled_from([ON, BETWEEN, OFF]), max_size=40))
def test_episodes_cover_every_alarm_and_never_overlap(states):
    found = list(episodes([Sample(1800.0 * n, state) for n, state in enumerate(states)]))
    for n, state in enumerate(states):
        covering = [each for each in found if each.start <= 1800 * n < (each.end or 1e9)]
        assert len(covering) == 1 if state == ON else len(covering) <= 1
    for each in found:
        assert each.end is None or states[int(each.end / 1800) - 2 :][:3] == [OFF] * 3


def test_webhooks_are_signed_and_outlast_a_failure_and_a_restart(
    start, database, receiver, monkeypatch
):
    monkeypatch.setattr(webhooks, "_pause", lambda failures: 0)
    service = start(database, webhooks=[receiver.url])
    service.feed(ice(9, 0, 0, 0), now=1.5)
    receiver.statuses = [503]
    webhooks.Sender(service.context, receiver.url).step()
    status = service.get("/api/status")
    assert (status["waiting_webhooks"], receiver.taken) == (2, [])
    assert "Webhooks are not being taken: status 503" in status["problems"]

    sender = webhooks.Sender(start(database, webhooks=[receiver.url]).context, receiver.url)
    while sender.step():
        pass
    assert [each["type"] for each in receiver.taken] == ["alert.raised", "alert.ended"]
    assert receiver.taken[-1]["data"] == service.alerts()[0]
    assert receiver.tried[0][0]["webhook-id"] == receiver.tried[1][0]["webhook-id"]
    peer = standardwebhooks.Webhook(os.environ["SPANWATCH_WEBHOOK_SECRET"])
    assert [peer.verify(body, headers) for headers, body in receiver.tried[1:]] == receiver.taken


def test_a_refused_message_holds_up_no_other(start, receiver, tmp_path):
    service = start(webhooks=[receiver.url])
    service.feed(ice(9) + ice(9, site="T4"), now=0)
    receiver.statuses = [400]
    webhooks.Sender(service.context, receiver.url).step()
    assert (len(receiver.taken), service.get("/api/status")["waiting_webhooks"]) == (1, 1)
    with closing(sqlite3.connect(tmp_path / "spanwatch.db")) as stored:
        assert "its-own-secret" not in "".join(stored.iterdump())
