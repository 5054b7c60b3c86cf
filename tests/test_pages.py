"""Opens the reports in a real browser."""

import polars as pl
import pytest
from samples import cold_and_windy

from spanwatch import galloping, health, inspect_table, write_report
from spanwatch.health import assess
from spanwatch.outlook import run_outlook, station_ice
from spanwatch.simulation import simulate_health, simulate_line


@pytest.fixture
def opened(browser, tmp_path):
    def open_report(result, width=1100):
        write_report(result, path := tmp_path / "page.html")
        page, seen = browser.new_page(viewport={"width": width, "height": 800}, offline=True), []
        page.on("request", lambda request: seen.append(request.url))
        page.on("console", lambda message: seen.append(message.text))
        page.goto(path.as_uri())
        assert seen == [path.as_uri()]
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert all(
            chart.bounding_box()["height"] > 60 for chart in page.locator("figure svg").all()
        )
        return page

    return open_report


@pytest.mark.parametrize("width", [1100, 390])
def test_the_training_report_gives_verdict_scores_and_charts(opened, training, width):
    page = opened(training, width)
    events = training.held_out.events
    assert "Simulated data" in page.inner_text("header")
    assert f"caught {events.caught} of {events.events} events" in page.inner_text("section")
    assert f"{training.held_out.scores.f1:.2f}" in page.inner_text(".tiles")
    assert page.locator("figure svg").count() == 4
    page.get_by_text("Each event").click()
    assert page.locator("details[open] tbody tr").count() == events.events


def test_the_study_page_ends_with_the_claims(opened, study):
    page = opened(study)
    titles = page.locator("h2").all_inner_texts()
    assert [title[:8] for title in titles[1:8]] == [f"Figure {number}" for number in range(3, 10)]
    assert "Skipped" in page.locator("section", has_text="Each winter: held").last.inner_text()
    claims = page.locator("section").last
    assert "describe only the simulator" in claims.inner_text()
    assert claims.locator("td:nth-child(2)").all_inner_texts() == [
        each.verdict for each in study.claims
    ]


def test_the_other_results_have_pages(opened, paper_training, next_winter):
    model, quiet = paper_training.model, next_winter.filter(galloping=0)
    assert "Main reasons" in opened(galloping.predict(model, next_winter)).inner_text("main")
    assert "only false alarms" in opened(galloping.evaluate(model, quiet)).inner_text("main")
    assert "Median now" in opened(galloping.update(model, next_winter)).inner_text("main")
    assert "Skipped" in opened(
        galloping.study(cold_and_windy(60, 6), features="air_temp_c")
    ).inner_text("main")


def test_users_text_stays_text(opened, winter):
    site, header = "</text><img src=x>塔", r"<b>$\oops{$</b>"
    table = winter.with_columns(pl.col("site").replace("T01", site)).rename(
        {"radial_ice_mm": header}
    )
    page = opened(galloping.train(table, method="paper", features=[header]))
    assert page.locator("img, b").count() == 0
    assert {site, header} <= set(page.locator("svg text").all_text_contents())


def test_an_inspection_plots_each_reading_with_its_flags(opened, winter):
    spiked = winter.with_columns(
        pl.when(pl.int_range(pl.len()) == 9).then(35).otherwise("air_temp_c").alias("air_temp_c")
    )
    labels = set(opened(inspect_table(spiked)).locator("svg text").all_text_contents())
    assert {"air_temp_c", "wind_speed_m_s", "spike (1)"} <= labels


@pytest.mark.parametrize("width", [1100, 390])
def test_the_outlook_shows_map_hours_worst_span_ellipses_and_assumptions(opened, width):
    made = simulate_line()
    result = run_outlook(
        made.line.with_columns(pl.col("line").replace("Ridge", "<i>_Ridge")), made.weather
    )
    page = opened(result, width)
    assert page.locator("figure svg").count() == 4
    assert page.locator("i").count() == 0
    assert result.lines[0].action in page.inner_text("main")
    assert "The terrain is farmland" in page.locator("section").last.inner_text()


def test_ice_and_load_cells_have_pages(opened):
    made = simulate_line()
    assert "Peak radial ice" in opened(station_ice(made.weather)).inner_text("main")
    assert (
        "Ridge / T3"
        in opened(assess(made.readings, made.line)).locator("svg text").all_text_contents()
    )


@pytest.mark.parametrize("width", [1100, 390])
def test_the_health_report_shows_its_mistakes_with_their_pictures(opened, tmp_path, width):
    samples = simulate_health(tmp_path, 200).samples
    training = health.train(samples, method="paper", split="random", settings={"epochs": 5})
    page = opened(training, width)
    assert f"{training.held_out.scores.macro_f1:.2f}" in page.inner_text(".tiles")
    assert page.evaluate("[...document.images].map(each => each.naturalWidth)") == [
        240 for each in training.held_out.mistakes if each.picture
    ]
    assert "Naive Bayes" in page.inner_text("main")
