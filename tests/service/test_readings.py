import gzip
import io
import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lines import towers
from PIL import Image
from pydantic_core import to_json
from serving import at, ice

from spanwatch.quantities import PRECIPITATION_TYPES, QUANTITIES
from spanwatch.service.intake import PLAIN_ROWS, rows_of
from spanwatch.tables.read import Upload, open_table


def test_readings_come_back_as_they_were_posted(service):
    row = {
        "time": "2025-01-10T01:00:00.25+01:00",
        "site": "t2",
        "air_temp_c": -1.5,
        "battery": 12.6,
    }
    receipt = service.post("/api/readings", [row | {"humidity_pct": "NAN"}])
    assert receipt == {"received": 1, "stored": 1, "repeated": 0, "unknown_sites": []}
    named = {"time": "2025-01-10T00:00:00.250000Z", "line": "North", "site": "T2", "wire": None}
    assert service.get("/api/readings", site="T2") == [row | named | {"flags": None}]
    assert service.get("/api/readings", site="T1") == []
    assert service.get("/api/readings", line="South") == []
    assert len(service.get("/api/readings", line="NORTH")) == 1


def test_a_repeat_is_stored_once_and_other_values_are_kept_and_flagged(service):
    rows = ice(1, 2)
    assert service.post("/api/readings", rows + rows)["stored"] == 2
    as_csv = f"Tower;Time;Ice (cm);Wind (m/s)\nT2;{at(0)};0,1;\nT2;{at(0.5)};0,9;\n"
    assert service.post("/api/readings", as_csv.encode())["repeated"] == 1
    service.post("/api/readings", ice(3, wire="A") + ice(900, first=2))
    found = [(r["radial_ice_mm"], r["flags"]) for r in service.get("/api/readings", site="T2")]
    assert sorted(found) == [
        (1, None),
        (2, "conflicting row"),
        (3, None),
        (9, "conflicting row"),
        (900, "radial_ice_mm out of range"),
    ]


def test_of_readings_that_conflict_the_worse_counts(service):
    service.feed(ice(9) + ice(1), now=0)
    assert service.span()["level"] == 3


def test_pages_hold_a_thousand_rows_and_link_to_the_next(service):
    service.post("/api/readings", ice(*[1] * 1500, step=0.1) + ice(*[2] * 700, wire="B", step=0.1))
    service.post("/api/readings", ice(5, first=99.9) + ice(3, site="T3"))
    first = service.client.get("/api/readings?site=T2")
    assert len(first.json()) == 1000
    assert 'rel="next"' in first.headers["link"]
    rows = service.every("/api/readings?site=T2")
    assert len({json.dumps(row) for row in rows}) == len(rows) == 2201
    assert len(service.every("/api/readings?limit=999")) == 2202
    assert len(service.get("/api/readings", site="T2", wire="b", start=at(1), end=at(2))) == 11


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"radial_ice_mm": "thick"}, '"thick" is not a number'),
        ({"time": "yesterday"}, "yesterday"),
        ({"time": None}, "needs a time"),
        ({"time": "1901-01-01T00:00:00Z"}, "needs a time"),
        ({"site": None}, "no site"),
        ({"site": " "}, "no site"),
        ({"site": "T\0"}, "must be text"),
        ({"wire": "x" * 300}, "at most 200"),
    ],
)
def test_a_bad_row_is_named_and_none_of_its_batch_is_stored(service, fault, words):
    rows = ice(1, 2, 3, 4)
    rows[2] |= fault
    answer = service.client.post("/api/readings", json=rows)
    assert answer.status_code == 422
    assert "record 3" in answer.json()["detail"]
    assert words in answer.json()["detail"]
    assert service.get("/api/readings") == []


def test_a_zone_or_a_unit_is_asked_for_and_never_guessed(start):
    service, body = start(), b"tower,time,wind\nT2,2025-01-10 01:00,36\n"
    assert "no unit" in service.client.post("/api/readings", content=body).text
    assert "no zone" in service.client.post("/api/readings?unit=wind=km/h", content=body).text
    assert service.client.post("/api/readings?timzone=UTC", content=body).status_code == 422
    service.post("/api/readings", body, unit="wind=km/h", timezone="Europe/Oslo")
    (row,) = service.get("/api/readings")
    assert (row["time"], row["wind_speed_m_s"]) == (at(0), pytest.approx(10))


def test_a_tower_on_two_lines_needs_its_line(start):
    service = start(line=pl.concat([towers(), towers(name="South")]))
    assert "several lines" in service.client.post("/api/readings", json=ice(1)).text
    service.feed(ice(1, line="north") + ice(9, line="SOUTH"), now=0)
    assert [(s["line"], s["level"]) for s in service.get("/api/spans")] == [
        ("South", 3),
        ("North", 1),
    ]


def test_an_unknown_tower_is_kept_named_and_alerted(service):
    assert service.post("/api/readings", ice(9, site="T99"))["unknown_sites"] == ["T99"]
    service.run_to(0)
    assert len(service.get("/api/readings", site="T99")) == 1
    assert [alert["message"] for alert in service.alerts()] == [
        "Faulty sensor: its tower is not in the line"
    ]


def test_every_kind_of_file_gives_the_same_readings(start):
    service, table = start(), pl.DataFrame(ice(1.0, 2.5, air_temp_c=-2.0, simulated=True))
    table.write_parquet(parquet := io.BytesIO())
    table.write_excel(workbook := io.BytesIO())
    text = "Export\r\n\r\n" + table.write_csv(separator="\t", line_terminator="\r\n")
    assert service.post("/api/readings", table.to_dicts())["stored"] == 2
    for content in (
        parquet.getvalue(),
        workbook.getvalue(),
        text.encode("utf-16"),
        gzip.compress(table.write_ndjson().encode()),
        json.dumps(service.get("/api/readings")).encode(),
    ):
        answer = service.client.post("/api/readings", files={"file": ("export.dat", content)})
        assert answer.json()["repeated"] == 2


def _values(name):
    return st.none() | st.floats(*(max(QUANTITIES[name].valid[0], 2), QUANTITIES[name].valid[1]))


@given(
    st.lists(
        st.fixed_dictionaries(
            {"time": st.integers(0, 10**6).map(lambda n: at(n / 3600)), "site": st.just("T2")},
            optional={
                **{n: _values(n) for n in ("tension_n", "humidity_pct", "wind_from_deg", "level")},
                "air_temp_c": st.integers(-40, 40),
                "precipitation_type": st.sampled_from(PRECIPITATION_TYPES),
                "galloping": st.booleans(),
                "simulated": st.just(True),
            },
        ),
        min_size=1,
        max_size=4,
    )
)
def test_the_quick_reader_agrees_with_the_table_reader(rows):
    def stored(read):
        keys = [(row.pop("time"), row.pop("site")) for row in read]
        return keys, [to_json({k: v for k, v in row.items() if v is not None}) for row in read]

    body = json.dumps(rows).encode()
    assert stored(PLAIN_ROWS.validate_json(body)) == stored(rows_of(open_table(Upload("x", body))))


def test_pictures_are_kept_as_sent_and_once(service):
    Image.effect_noise((800, 600), 50).save(picture := io.BytesIO(), "PNG")
    for _ in range(2):
        stored = service.post("/api/pictures", picture.getvalue(), site="T2", time=at(0))
    assert service.get("/api/pictures", site="t2") == [stored]
    whole = service.client.get(f"/api/pictures/{stored['id']}")
    assert (whole.content, whole.headers["content-type"]) == (picture.getvalue(), "image/png")
    small = service.client.get(f"/api/pictures/{stored['id']}?small=true")
    assert Image.open(io.BytesIO(small.content)).size == (640, 480)
    for content in b"<svg onload='alert(1)'/>", picture.getvalue()[:5000]:
        answer = service.client.post(
            "/api/pictures", content=content, params={"site": "T2", "time": at(1)}
        )
        assert answer.status_code == 422
        assert "/" not in answer.json()["detail"]
