"""Made-up records from the physics, for trying the product. They say nothing of any real line."""

lazy from spanwatch.simulation.galloping import simulate_galloping
lazy from spanwatch.simulation.health import SimulatedHealth, simulate_health
lazy from spanwatch.simulation.line import SimulatedLine, simulate_line

PAPER_ROWS = 80_596
PAPER_SAMPLES = 4455
LINE_TOWERS = 60

__all__ = [
    "LINE_TOWERS",
    "PAPER_ROWS",
    "PAPER_SAMPLES",
    "SimulatedHealth",
    "SimulatedLine",
    "simulate_galloping",
    "simulate_health",
    "simulate_line",
]
