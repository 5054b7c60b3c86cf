"""The pages of ``outlook``, ``ice``, ``health assess`` and ``conductors``."""

from collections.abc import Iterator

from spanwatch.physics.levels import LEVELS
from spanwatch.report import outlook_charts, outlook_summaries
from spanwatch.report.document import Block, Chart, Grid, Page, Section, Tiles
from spanwatch.report.wording import counted, moment
lazy from spanwatch.health import Assessment
lazy from spanwatch.line import Catalogue
lazy from spanwatch.outlook import Outlook, StationIce

_LISTED = 200


def of_outlook(result: Outlook) -> Page:
    """Lay out ``outlook``."""
    details, due = result.details, [each for each in result.lines if each.action != "None"]
    summary: list[Block] = [
        *outlook_summaries.warnings(result),
        _tiles(result),
        Grid([], outlook_summaries.period_facts(result)),
        outlook_summaries.ranking(result, 20),
    ]
    if len(result.lines) > 20:
        longer = outlook_summaries.ranking(result, _LISTED)
        summary.append(Grid(longer.headers, longer.rows, "More lines"))
    sections = [Section("Worst first", summary)]
    if details.segments:
        sections.append(
            Section(
                "Map",
                [
                    Chart(
                        outlook_charts.line_map(details.segments),
                        "Each span at its peak level. On a large grid, neighbouring spans are"
                        " drawn as one, at their worst.",
                    )
                ],
            )
        )
    if due:
        sections.append(
            Section(
                "What to do",
                [
                    outlook_summaries.line_facts(each)
                    for each in due[: outlook_summaries.LINES_IN_FULL]
                ],
            )
        )
    sections += [
        Section(
            "Span by hour",
            [
                Chart(
                    outlook_charts.span_by_hour(details),
                    f"The level of the {len(details.rows)} worst wires, taken in turn from each"
                    " line"
                    ".",
                )
            ],
        ),
        Section(
            f"The worst span: {details.rows[0]}",
            [
                Chart(
                    outlook_charts.worst_span(details),
                    "Horizontal tension of one subconductor, and the mean wind across the span at"
                    " its height.",
                )
            ],
        ),
        *_galloping(result),
        *_exposure(result),
        Section(
            "Assumed inputs",
            [
                outlook_summaries.caveats(result.assumed, result.not_assessed, result.notes),
                _levels(result),
            ],
        ),
    ]
    return Page("Icing and galloping outlook", result.source, result.simulated, sections)


def of_stationice(result: StationIce) -> Page:
    """Lay out ``ice``."""
    chart = Chart(
        outlook_charts.station(result.time, result.worst),
        f"The reference wire at {result.sites[0].site or 'the station'}. The high bound also grows"
        " wherever weather is missing.",
    )
    sections = [
        Section("Ice over time", [chart]),
        Section("Summary", outlook_summaries.of_stationice(result)),
    ]
    return Page("Ice at a weather station", result.source, result.simulated, sections)


def of_assessment(result: Assessment) -> Page:
    """Lay out ``health assess``."""
    chart = Chart(
        outlook_charts.sensors(result.traces),
        "The worst sensors. Each weighs the mean of the two spans at its tower.",
    )
    sections = [
        Section("Ice over time", [chart]),
        Section("Now", outlook_summaries.of_assessment(result, _LISTED)),
    ]
    return Page("Ice on the wire", result.source, result.simulated, sections)


def of_catalogue(result: Catalogue) -> Page:
    """Lay out ``conductors``."""
    return Page(
        "Conductors", "", False, [Section("Catalogue", outlook_summaries.of_catalogue(result))]
    )


def _tiles(result: Outlook) -> Tiles:
    worst = max(
        result.lines, key=lambda each: 0.5 if each.worst.level is None else each.worst.level
    )
    warned = sum(each.galloping_spans for each in result.lines if each.galloping_alert == "warning")
    ice = worst.worst.radial_ice_mm
    return Tiles(
        [
            (
                "Peak level",
                outlook_summaries.level(worst.worst.level),
                f"{worst.line} {worst.worst.span}",
            ),
            ("Its ice", "unknown" if ice is None else f"{ice:.1f} mm", "radial, as glaze"),
            ("Galloping warning", counted(warned, "span"), "at some hour"),
            (
                "Unknown",
                counted(sum(each.unknown_spans for each in result.lines), "span"),
                "at some hour",
            ),
        ]
    )


def _galloping(result: Outlook) -> Iterator[Section]:
    if swing := result.details.swing:
        gap = (
            "The gap between phases is not assessed, for want of their offset."
            if swing.gap_m is None
            else f"The least gap is {swing.gap_m:.1f} m."
            if swing.gap_m
            else "The phases can touch."
        )
        caption = (
            f"{swing.line} {swing.span} at {moment(swing.time)}: up to {swing.ellipse.major_m:.1f}"
            f" m peak to peak, at about {swing.frequency_hz:.2f} Hz. {gap}"
            " Depending on the ice's shape and the damping, it starts in a crosswind of"
            f" {swing.onset_wind_m_s[0]:.1f} to {swing.onset_wind_m_s[1]:.0f} m/s."
            " This is an envelope of the greatest motion seen elsewhere, not an expected value."
        )
        yield Section("Galloping ellipses", [Chart(outlook_charts.ellipses(swing), caption)])


def _exposure(result: Outlook) -> Iterator[Section]:
    if outlook_summaries.is_history(result) and result.exposure:
        yield Section(
            "Where spacers and sensors should go", [outlook_summaries.exposure(result, 30)]
        )
    if replay := result.replay:
        rows = [
            [
                each.line,
                each.winter,
                *(
                    f"{count:,}"
                    for count in (
                        each.events,
                        each.caught,
                        each.missed,
                        each.false_alarms,
                        each.alarm_hours,
                    )
                ),
            ]
            for each in replay.winters[:_LISTED]
        ]
        grid = Grid(
            ["Line", "Winter", "Events", "Caught", "Missed", "False alarms", "Alarm hours"], rows
        )
        yield Section("Against the event log", [outlook_summaries.replayed(replay), grid])


def _levels(result: Outlook) -> Grid:
    rows = [
        [f"{number} {each.name}", f"{start:g}", each.action]
        for number, (each, start) in enumerate(zip(LEVELS, (0, *result.thresholds), strict=True))
    ]
    return Grid(
        ["Level", "From a health of (higher is worse)", "Action"],
        rows,
        "The levels, which are spanwatch's own",
    )
