"""The operator's first steps run as they are written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from lines import weather
from PIL import Image
from serving import TOKEN

from spanwatch import galloping
from spanwatch.simulation import simulate_galloping

PAGE = Path(__file__).parents[2] / "docs" / "first-steps" / "operator.md"


@pytest.mark.skipif(not shutil.which("curl"), reason="no curl on the PATH")
def test_the_operators_first_steps(serve, tmp_path):
    starting, *steps = re.findall(r"^```sh\n(.*?)^```", PAGE.read_text(), re.DOTALL | re.MULTILINE)
    served = serve(*starting.splitlines()[-1].split()[2:])
    rows = simulate_galloping(600).with_columns(pl.col("time").dt.replace_time_zone("UTC"))
    rows = rows.with_columns(site=pl.format("T{}", pl.col("site").rank("dense"))).filter(
        pl.col("site") <= "T4"
    )
    rows.drop("galloping", "amplitude_m").write_csv(tmp_path / "readings.csv")
    weather((48, {})).write_csv(tmp_path / "weather.csv")
    Image.effect_noise((64, 48), 50).save(tmp_path / "T2.jpg")
    spells = rows.sort("site", "time").group_by(
        "site", "galloping", pl.col("galloping").rle_id().alias("n")
    )
    for mark in (
        spells.agg(start=pl.min("time"), end=pl.max("time")).drop("n").write_ndjson().splitlines()
    ):
        served.client.post(
            "/api/marks", content=mark, headers={"content-type": "application/json"}
        ).raise_for_status()

    script = "".join(steps).replace("http://127.0.0.1:8000", served.url).replace("2027-", "2026-")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = os.environ | {"SPANWATCH_TOKEN": TOKEN, "PATH": path, "no_proxy": "127.0.0.1"}
    ran = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=variables, capture_output=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "wind_speed_m_s" in galloping.Model.load(tmp_path / "galloping.spanwatch").feature_names
    assert len(served.get("/api/tokens")) == 2
