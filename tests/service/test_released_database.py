"""A database that a release wrote still opens whole, and the service carries on from it."""

import gzip
import json
from pathlib import Path

from fixtures.make_database import NOW_H, WEBHOOK
from serving import ice

SAVED = sorted((Path(__file__).parents[1] / "fixtures").glob("*/spanwatch.db.gz"))


def test_released_databases_open_whole(start, tmp_path):
    assert SAVED
    for saved in SAVED:
        (copy := tmp_path / f"{saved.parent.name}.db").write_bytes(
            gzip.decompress(saved.read_bytes())
        )
        service, answers = (
            start(str(copy), webhooks=[WEBHOOK]),
            json.loads(saved.with_suffix(".json").read_text()),
        )
        service.run_to(NOW_H)
        assert {path: service.get(f"/api/{path}") for path in answers} == answers
        assert service.get("/api/status")["waiting_webhooks"] > 0
        receipt = service.post("/api/readings", ice(1, 5, 6, 9, 13, simulated=True))
        assert (receipt["repeated"], receipt["stored"]) == (4, 1)
        service.run_to(NOW_H)
        assert service.get("/api/alerts/1")["level"] == 5
