"""Weather services. Nothing else in spanwatch opens a connection."""

lazy from spanwatch.sources.asos import fetch_asos
lazy from spanwatch.sources.fetched import Fetched
lazy from spanwatch.sources.open_meteo import fetch_forecast, fetch_history

__all__ = ["Fetched", "fetch_asos", "fetch_forecast", "fetch_history"]
