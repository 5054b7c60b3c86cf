"""The dashboard in a real browser, against a running service."""

import io
import signal
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from lines import RAIN, towers, weather
from PIL import Image
from playwright.sync_api import expect
from serving import TOKEN, at, eventually, ice

from spanwatch.tables.write import write_table

MARKUP, SQL = "<img src=x onerror=alert(1)>", "T'); DROP TABLE readings;--"
expect.set_options(timeout=60_000)


@pytest.fixture
def visit(browser):
    """Sign in by keyboard. The test fails if a page asks another host, or logs an error."""
    context, complaints = browser.new_context(), []

    def signed_in(served, path="/", width=1280, token=TOKEN):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})

        def keep_local(route):
            if route.request.url.startswith(served.url):
                return route.continue_()
            complaints.append(route.request.url)
            return route.abort()

        page.route("**", keep_local)
        page.on("dialog", lambda dialog: complaints.append(dialog.message))
        page.on("pageerror", complaints.append)
        page.on(
            "console", lambda said: "Content Security" in said.text and complaints.append(said.text)
        )
        page.goto(served.url + path)
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        page.wait_for_url(served.url + path)
        return page

    yield signed_in
    context.close()
    assert complaints == []


def hours_ago(hours):
    return datetime.now(UTC).replace(second=0, microsecond=0) - timedelta(hours=hours)


def test_a_shift_at_the_desk(serve, visit):
    served = serve("--line", "line.csv")
    served.forecast(weather((12, {}), (6, RAIN), (30, {}), start=hours_ago(3).replace(minute=0)))
    served.settle()
    page = visit(served)
    expect(page.locator(".spans tbody tr").first).to_contain_text("0 Clear")
    page.get_by_role("link", name="North T1-T2").last.focus()

    served.post("/api/readings", ice(0, 9, 13, site="T4", start=hours_ago(1)))
    expect(page.locator(".spans tbody tr").first).to_contain_text("North T3-T4 5 Critical")
    expect(page.locator(".map .pin.l5 text")).to_have_text("5")
    expect(page.locator(":focus")).to_have_text("North T1-T2")

    page.get_by_role("button", name="Acknowledge North / T4").press("Enter")
    eventually(lambda: served.get("/api/alerts", acknowledged=True))
    page.goto(served.url + "/alerts")
    expect(page.locator("#list")).to_contain_text("Acknowledged by admin")
    page.get_by_role("link", name="North / T4").press("Enter")
    expect(page.locator(".tiles")).to_contain_text("Move load away")
    expect(page.locator(".chart .measured")).to_have_count(1)

    page.get_by_label("Galloping").last.select_option("Galloped")
    page.get_by_label("Note").fill("Seen from the road")
    Image.effect_noise((320, 240), 50).save(picture := io.BytesIO(), "JPEG")
    served.post("/api/pictures", picture.getvalue(), site="T4", time=at(0, hours_ago(0)))
    expect(page.locator("figure img")).to_have_js_property("naturalWidth", 640)
    page.get_by_label("Note").press("Enter")
    expect(page.locator("#marked")).to_contain_text("Seen from the road")
    assert pl.read_csv(served.client.get("/api/marks/export").content)["galloping"].to_list() == [
        None,
        1,
        1,
    ]

    served.process.send_signal(signal.SIGSTOP)
    expect(page.get_by_role("alert")).to_contain_text("The connection is lost")
    served.process.send_signal(signal.SIGCONT)
    expect(page.locator("#lost")).to_be_hidden()
    page.get_by_role("link", name="API").click()
    expect(page.get_by_text("/api/readings").first).to_be_visible()


def test_names_and_notes_stay_text_and_fit_a_phone(serve, visit, database, tmp_path):
    line = towers((300, 300), name=MARKUP).with_columns(tower=pl.Series([SQL, "=1+1", "</script>"]))
    write_table(line, tmp_path / "odd.parquet")
    served = serve("--line", "odd.parquet", "--database", database)
    served.post(
        "/api/readings", ice(9, site=SQL, wire=MARKUP, start=hours_ago(5), note="=HYPERLINK(1)")
    )
    period = {"start": at(-6, hours_ago(0)), "end": at(0, hours_ago(0))}
    served.post("/api/marks", {"site": SQL, "level": 3, "note": MARKUP + SQL} | period)
    token = served.post("/api/tokens", {"name": MARKUP, "role": "read"})["token"]
    served.settle()
    assert served.get("/api/readings", site=SQL)[0]["site"] == SQL
    assert "'=HYPERLINK(1)" in served.client.get("/api/marks/export").text

    page = visit(served, width=360, token=token)
    expect(page.locator(".spans tbody tr").first).to_contain_text("3 Heavy Stale")
    for link in f"{MARKUP} {SQL}-=1+1", "Alerts", "Spans":
        page.get_by_role("link", name=link).last.click()
        expect(page.locator("main")).to_contain_text(f"{MARKUP} / {SQL} / {MARKUP}")
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
        assert page.get_by_role("button", name="Acknowledge").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_demo_replays_a_storm_marked_as_simulated(serve, visit, tmp_path):
    served = serve("--demo")
    page = visit(served)
    expect(page.locator("#banners")).to_contain_text("Simulated data")
    eventually(
        lambda: {"level", "galloping", "silent"} <= {a["kind"] for a in served.get("/api/alerts")}
    )
    assert all(each["simulated"] for each in served.get("/api/alerts") + served.get("/api/spans"))
    assert served.get("/api/pictures")
    assert not list(tmp_path.glob("*.db"))
