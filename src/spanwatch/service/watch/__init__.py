"""The watcher: one process that turns what was stored into states, alerts and webhooks."""
