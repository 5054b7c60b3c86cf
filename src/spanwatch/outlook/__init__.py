"""From weather and a line to ice, tension, galloping and an action for every span and hour."""

lazy from spanwatch.outlook.result import Outlook
lazy from spanwatch.outlook.running import fetch_for_line, run_outlook
lazy from spanwatch.outlook.station import StationIce, station_ice

__all__ = ["Outlook", "StationIce", "fetch_for_line", "run_outlook", "station_ice"]
