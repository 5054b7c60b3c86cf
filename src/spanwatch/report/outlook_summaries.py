"""The short account of ``outlook``, ``ice``, ``health assess`` and ``conductors``."""

from collections.abc import Iterator, Sequence

from spanwatch.physics.levels import LEVELS
from spanwatch.report.document import Block, Grid, Note
from spanwatch.report.wording import counted, figure, moment
lazy from spanwatch.health import Assessment
lazy from spanwatch.line import Catalogue
lazy from spanwatch.outlook import Outlook, StationIce
lazy from spanwatch.outlook.result import LineOutlook, Replay, WorstSpan

LINES_IN_FULL = 5
_LISTED = 20
_LONGEST_FORECAST_H = 40 * 24
_STATUSES = frozendict(
    {"reached": "Reached", "not ruled out": "Cannot be ruled out", "clear": "Clear"}
)


def of_outlook(result: Outlook) -> list[Block]:
    """Summarise ``outlook``."""
    blocks: list[Block] = [Grid([], period_facts(result))]
    if len(result.lines) > 1:
        blocks.append(ranking(result, _LISTED))
    blocks += [
        line_facts(each)
        for each in result.lines[:LINES_IN_FULL]
        if each.action != "None" or len(result.lines) == 1
    ]
    if is_history(result) and result.exposure:
        blocks.append(exposure(result, 10))
    if result.replay:
        blocks.append(replayed(result.replay))
    return [*blocks, *warnings(result), caveats(result.assumed, result.not_assessed, result.notes)]


def of_stationice(result: StationIce) -> list[Block]:
    """Summarise ``ice``."""
    rows = [
        [
            each.site,
            f"{each.flat_ice_mm:.1f}",
            f"{each.radial_ice_mm:.1f}",
            f"{each.radial_ice_high_mm:.1f}",
            moment(each.peak) if each.peak else "",
        ]
        for each in result.sites[:_LISTED]
    ]
    sites = Grid(
        ["Site", "Flat ice in all, mm", "Peak radial ice, mm", "High bound, mm", "Peak at"], rows
    )
    return [
        _row_counts(result.rows, result.unknown),
        sites,
        caveats(result.assumed, result.not_assessed, result.notes),
    ]


def of_assessment(result: Assessment, listed: int = _LISTED) -> list[Block]:
    """Summarise ``health assess``."""
    rows = [
        [
            each.sensor,
            moment(each.time) if each.time else "",
            level(each.level),
            "" if each.level is None else figure(each.radial_ice_mm, style=".1f"),
            "" if each.growth_mm_h is None else f"{each.growth_mm_h:+z.2f}",
            "" if each.hours_to_limit is None else f"{each.hours_to_limit:.0f}",
            each.reason or each.action,
        ]
        for each in result.sensors[:listed]
    ]
    shown = (
        "The last reading of"
        f" {'each' if len(rows) == len(result.sensors) else f'the worst {listed}'} of"
        f" {counted(len(result.sensors), 'sensor')}:"
    )
    sensors = Grid(
        [
            "Sensor",
            "Time",
            "Level",
            "Ice, mm",
            "mm/h",
            "Hours to design ice",
            "Action, or why unknown",
        ],
        rows,
    )
    flags = [
        ("Flagged", f"{counted(count, 'row')}: {flag}") for flag, count in result.flags.items()
    ]
    return [
        _row_counts(result.rows, result.unknown),
        shown,
        sensors,
        Grid([], [*flags, *caveats(result.assumed, (), result.notes).rows]),
    ]


def of_catalogue(result: Catalogue) -> list[Block]:
    """List the conductors."""
    headers = [
        "Name",
        "Diameter, mm",
        "Area, mm²",
        "kg/m",
        "Strength, kN",
        "E, GPa",
        "α, 1e-6/K",
        "Ω/km",
        "Also called",
        "Unconfirmed",
    ]
    rows = [
        [f"{cell:g}" if isinstance(cell, float) else cell or "" for cell in vars(each).values()]
        for each in result.conductors
    ]
    return [
        Grid(headers, rows),
        "Published moduli differ by 5 to 10%, so prefer the owner's data sheet: --conductors FILE.",
    ]


def period_facts(result: Outlook) -> list[tuple[str, str]]:
    """Return what the outlook covers, and its status."""
    period = result.period
    members = f", {period.members} members" if period.members > 1 else ""
    facts = [
        (
            "Period",
            f"{moment(period.start)} to {moment(period.end)}: {period.hours:,} h, of which"
            f" {period.hours_ahead:,} are still ahead{members}",
        ),
        (
            "Covers",
            f"{counted(sum(each.spans for each in result.lines), 'span')} on"
            f" {counted(len(result.lines), 'line')}",
        ),
    ]
    if period.ranked_from > period.start:
        facts.append(
            (
                "Ranked",
                f"on the hours from {moment(period.ranked_from)}; the earlier ones only build up"
                " the ice",
            )
        )
    return facts + (
        [(_STATUSES[result.status], str(result.status_reason))] if result.status else []
    )


def ranking(result: Outlook, listed: int) -> Grid:
    """Return the lines, worst first."""
    rows = [
        [
            each.line,
            level(each.worst.level),
            _span(each.worst),
            moment(each.worst.first_hour) if each.worst.first_hour else "",
            _ice(each.worst),
            each.galloping_alert or "unknown",
        ]
        for each in result.lines[:listed]
    ]
    more = (
        [[f"and {len(result.lines) - listed:,} more", *[""] * 5]]
        if len(result.lines) > listed
        else []
    )
    return Grid(
        ["Line", "Peak level", "Worst span", "From", "Ice, mm (low to high)", "Galloping"],
        rows + more,
    )


def line_facts(line: LineOutlook) -> Grid:
    """Return all that a duty engineer needs to know of one line."""
    return Grid([], list(_line_facts(line)))


def exposure(result: Outlook, listed: int) -> Grid:
    """Return the spans with the most hours of galloping and ice."""
    rows = [
        [
            f"{each.line} {each.span}" + ("" if each.wire == "phase" else f" ({each.wire})"),
            *(
                f"{hours:,}"
                for hours in (
                    each.warning_hours,
                    each.watch_hours,
                    each.heavy_hours,
                    each.iced_hours,
                )
            ),
            figure(each.radial_ice_mm, style=".1f"),
        ]
        for each in result.exposure[:listed]
    ]
    return Grid(
        [
            "Most exposed span",
            "Warning, h",
            "Watch or more, h",
            "Level 3 or more, h",
            "Level 1 or more, h",
            "Peak ice, mm",
        ],
        rows,
    )


def replayed(replay: Replay) -> str:
    """Return how the alarms met the log."""
    outside = (
        f" {counted(replay.outside, 'logged event')} lay outside these lines and hours."
        if replay.outside
        else ""
    )
    return (
        f"A galloping warning or level {replay.alarm_level} caught {replay.caught:,} of"
        f" {counted(replay.events, 'logged event')}"
        f" and missed {replay.missed:,}, with {replay.false_alarms_per_line_winter:.1f} false"
        f" alarms per line and winter.{outside}"
    )


def warnings(result: Outlook) -> list[Note]:
    """Return what must not be missed."""
    past = (
        []
        if result.period.hours_ahead
        else ["All of this weather is in the past, so it says nothing of the hours ahead."]
    )
    return list(map(Note, [*past, *(note for note in result.notes if note.startswith("Unknown"))]))


def caveats(assumed: Sequence[str], not_assessed: Sequence[str], notes: Sequence[str]) -> Grid:
    """Return every default that was used, and all that was left out."""
    groups = (
        ("Assumed", assumed),
        ("Not assessed", not_assessed),
        ("Notes", [each for each in notes if not each.startswith("Unknown")]),
    )
    return Grid(
        [],
        [
            ("" if number else title, text)
            for title, texts in groups
            for number, text in enumerate(texts)
        ],
    )


def is_history(result: Outlook) -> bool:
    """Tell whether the weather is longer than any forecast."""
    return result.period.hours > _LONGEST_FORECAST_H


def level(number: int | None) -> str:
    """Return a level with its name."""
    return "unknown" if number is None else f"{number} {LEVELS[number].name}"


def _line_facts(line: LineOutlook) -> Iterator[tuple[str, str]]:
    worst = line.worst
    since = (
        f" from {moment(worst.first_hour)}, by {worst.cause}"
        if worst.first_hour and worst.level
        else ""
    )
    yield (
        line.line,
        f"level {level(worst.level)} on span {_span(worst)}"
        + (f": {worst.cause}" if worst.level is None else since),
    )
    if worst.radial_ice_high_mm:
        yield "  Ice", f"{_ice(worst)} mm"
    if worst.why_higher:
        yield "  High bound", f"level {level(worst.level_high)}: {worst.why_higher}"
    if worst.level and worst.ratio is not None:
        indicative = " (indicative)" if worst.indicative else ""
        yield (
            "  Strain",
            f"{worst.ratio:.0%} of the margin, higher being worse; tension"
            f" {worst.share_of_strength:.0%} of strength and sag {worst.sag_m:.1f} m{indicative}",
        )
    if line.galloping_from and line.galloping_to:
        gap = (
            ""
            if line.phase_gap_m is None
            else f"; phase gap {line.phase_gap_m:.1f} m"
            if line.phase_gap_m
            else "; phases can touch"
        )
        yield (
            "  Galloping",
            f"{line.galloping_alert} on {counted(line.galloping_spans, 'span')},"
            f" {moment(line.galloping_from)} to {moment(line.galloping_to)}; up to"
            f" {line.amplitude_m:.1f} m{gap}",
        )
    if line.anti_icing_current_a and line.current_from:
        rating = ""
        if line.rating_a is not None:
            side = "above" if line.anti_icing_current_a > line.rating_a else "within"
            rating = f", {side} the rating of {line.rating_a:,.0f} A"
        needed = f"up to {line.anti_icing_current_a:,.0f} A a phase keeps ice off"
        yield (
            "  Current",
            f"{needed}, from {moment(line.current_from)}{rating}; earth wires get no heat",
        )
    if chances := [
        f"{name.removeprefix('chance_').replace('_', ' ')} {chance:.0%}"
        for name, chance in line.chances.items()
        if chance
    ]:
        yield "  Chances", ", ".join(chances)
    if line.unknown_hours:
        yield (
            "  Unknown",
            f"up to {line.unknown_hours:,} h on {counted(line.unknown_spans, 'span')}",
        )
    yield "  Action", line.action


def _span(worst: WorstSpan) -> str:
    return worst.span + ("" if worst.wire == "phase" else f" ({worst.wire} wire)")


def _ice(worst: WorstSpan) -> str:
    if worst.radial_ice_mm is None:
        return "unknown"
    return (
        f"{worst.radial_ice_mm:.1f} ({worst.radial_ice_low_mm:.1f} to"
        f" {worst.radial_ice_high_mm:.1f})"
    )


def _row_counts(rows: int, unknown: int) -> Grid:
    return Grid(
        [],
        [
            ("Rows", f"{rows:,}"),
            *(
                [("Unknown", f"{counted(unknown, 'row')}; the reason column says why")]
                if unknown
                else []
            ),
        ],
    )
