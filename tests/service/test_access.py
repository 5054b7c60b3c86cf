import gzip
import re
import sqlite3
from contextlib import closing

import pytest
from serving import TOKEN, at, bearer, ice

from spanwatch.service.web import app as application
from spanwatch.service.web.guard import MAX_UPLOAD_BYTES, WRONG_TOKENS_A_MINUTE


def routes():
    modules = ("field_api", "desk_api", "operator_api", "scoring_api", "pages", "forms")
    return [
        (method, re.sub(r"\{.*?\}", "1", route.path))
        for name in modules
        for route in getattr(application, name).router.routes
        for method in route.methods
    ]


def token(service, role, **more):
    return service.post("/api/tokens", {"name": f"the {role}", "role": role} | more)


def test_only_two_addresses_are_open(start):
    client = start().client
    del client.headers["authorization"]
    others = [("GET", path) for path in ("/docs", "/openapi.json", "/static-offline-docs/x", "/x")]
    opened = {
        path
        for method, path in routes() + others
        if client.request(method, path).status_code != 401
    }
    assert opened == {"/healthz", "/sign-in"}
    assert client.get("/api/spans", headers=bearer("sw_wrong")).status_code == 401
    assert client.get("/api/spans", headers={"authorization": b"Bearer \xff"}).status_code == 401


def test_each_role_can_do_only_its_own_work(service):
    mark = {"line": "North", "start": at(-1), "end": at(0), "galloping": False}
    for role, expected in {
        "read": [200, 403, 403, 403],
        "post": [403, 200, 403, 403],
        "operate": [200, 200, 200, 403],
    }.items():
        own = bearer(token(service, role, sites=["*"] * (role == "post"))["token"])
        assert [
            service.client.get("/api/spans", headers=own).status_code,
            service.client.post("/api/readings", json=ice(1), headers=own).status_code,
            service.client.post("/api/marks", json=mark, headers=own).status_code,
            service.client.get("/api/tokens", headers=own).status_code,
        ] == expected


def test_a_terminals_token_posts_only_for_its_sites(service):
    service.post("/api/readings", ice(1, site="T3", first=-1))
    own = bearer(token(service, "post", sites=["t1", "North/T2"])["token"])

    def post(path, **given):
        return service.client.post(path, headers=own, **given).status_code

    assert post("/api/readings", json=ice(1) + ice(1, site="T1")) == 200
    for other in {"site": "T3"}, {"site": "T9"}, {"line": "South"}:
        assert post("/api/readings", json=ice(2, first=1) + ice(2, **other)) == 403
    assert post("/api/pictures", params={"site": "T3", "time": at(0)}, content=b"x") == 403
    assert post("/api/forecasts", content=b"x") == 403
    assert (len(service.get("/api/readings")), len(service.get("/api/sensors"))) == (3, 3)
    for sites in [], ["T9"]:
        asked = {"name": "x", "role": "post", "sites": sites}
        assert service.client.post("/api/tokens", json=asked).status_code == 422


def test_revoking_ends_a_token_and_its_sign_in_at_once(service):
    made = token(service, "read")
    service.client.post("/sign-in", data={"token": made["token"]})
    del service.client.headers["authorization"]
    assert service.get("/api/status")["spans"] == 3
    service.client.delete(f"/api/tokens/{made['id']}", headers=bearer(TOKEN))
    assert service.client.get("/api/status").status_code == 401
    assert service.client.get("/api/status", headers=bearer(made["token"])).status_code == 401


def test_no_secret_is_stored_or_listed(start, tmp_path):
    service = start()
    made = token(service, "read")
    service.client.post("/sign-in", data={"token": TOKEN})
    with closing(sqlite3.connect(tmp_path / "spanwatch.db")) as stored:
        kept = "".join(stored.iterdump()) + str(service.get("/api/tokens"))
    assert not [
        each for each in (made["token"], TOKEN, service.client.cookies["spanwatch"]) if each in kept
    ]
    assert (tmp_path / "spanwatch.db").stat().st_mode & 0o077 == 0


def test_another_site_cannot_use_a_sign_in(start):
    client = start().client
    del client.headers["authorization"]
    signed = client.post(
        "/sign-in", data={"token": TOKEN, "next": "//example.org"}, follow_redirects=False
    )
    assert signed.headers["location"] == "/"
    assert re.search("HttpOnly.*SameSite=strict", signed.headers["set-cookie"])
    for headers in {"origin": "http://example.org"}, {"sec-fetch-site": "same-site"}:
        assert client.post("/api/readings", json=ice(1), headers=headers).status_code == 403
    assert client.post(
        "/api/readings", json=ice(1), headers={"origin": "http://testserver"}
    ).is_success
    cookie = client.cookies["spanwatch"]
    client.post("/sign-out")
    assert client.get("/api/status", headers={"cookie": f"spanwatch={cookie}"}).status_code == 401


def test_rates_are_limited_for_each_token_and_for_guesses(start):
    service = start(rate_limit=5)
    other = bearer(token(service, "read")["token"])
    answers = [service.client.get("/api/status", headers=other) for _ in range(6)]
    assert [each.status_code for each in answers] == [200] * 5 + [429]
    assert 1 <= int(answers[-1].headers["retry-after"]) <= 12
    guesses = [
        service.client.get("/api/status", headers=bearer(f"guess {n}")).status_code
        for n in range(2 * WRONG_TOKENS_A_MINUTE)
    ]
    assert (guesses[0], 429 in guesses) == (401, True)
    assert service.get("/api/status")


@pytest.mark.parametrize(
    ("path", "content", "status", "words"),
    [
        ("/api/readings", lambda: b" " * (MAX_UPLOAD_BYTES + 1), 413, "33,554,432 bytes"),
        ("/api/readings", lambda: iter([b" " * MAX_UPLOAD_BYTES, b" "]), 413, "33,554,432 bytes"),
        ("/api/marks", lambda: b" " * 70_000, 413, "65,536 bytes"),
        ("/sign-in", lambda: b" " * 70_000, 413, "65,536 bytes"),
        ("/api/readings", lambda: b"a," * 999 + b"a\n" + b"1,2\n" * 6000, 422, "5,000,000 cells"),
        ("/api/readings", lambda: b"[" * 100_000, 422, "nests deeper"),
        ("/api/readings", lambda: gzip.compress(b"1\n" * 70_000_000, 1), 422, "unpacks to more"),
        (
            "/api/readings",
            lambda: b"time,site\n" + f"{at(0)},T1\n".encode() * 200_001,
            413,
            "200,000",
        ),
    ],
)
def test_input_past_a_limit_is_refused(start, path, content, status, words):
    answer = start().client.post(path, content=content())
    assert (answer.status_code, words in answer.text) == (status, True)


def test_metrics_count_readings_spans_and_alerts(start):
    service = start()
    service.feed(ice(9), now=0)
    service.client.get("/made/up")
    text = service.client.get("/metrics").text
    for line in (
        'spanwatch_spans{level="3"} 2.0',
        'spanwatch_spans{level="unknown"} 1.0',
        'spanwatch_open_alerts{kind="level"} 1.0',
        'route="POST /api/readings",status="200"',
        "spanwatch_readings_stored_total",
    ):
        assert line in text
    assert "made/up" not in text
