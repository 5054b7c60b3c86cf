"""Requests made up from the OpenAPI description never fail the service, and answers fit it."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from lines import RAIN, weather
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance
from serving import TOKEN, Service, at, bearer, ice

EXAMPLES = int(os.environ.get("SPANWATCH_FUZZ", 8))


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def described(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    on_sqlite = request.param == "sqlite"
    database = (
        str(folder / "db") if on_sqlite else request.getfixturevalue("postgres").new_database()
    )
    service = Service(folder, database, rate_limit=10**6)
    service.forecast(weather((6, RAIN), (18, {})))
    service.feed(ice(1, 9), now=0.5)
    service.post("/api/marks", {"site": "T2", "start": at(0), "end": at(1), "level": 1})
    yield schemathesis.openapi.from_asgi("/openapi.json", service.app, headers=bearer(TOKEN))
    service.close()


@pytest.mark.parametrize("mode", schemathesis.GenerationMode)
def test_made_up_requests(described, mode):
    checks = [not_a_server_error, response_schema_conformance, status_code_conformance]
    operations = [each.ok() for each in described.get_all_operations()]
    assert len(operations) > 20
    for operation in operations:
        if mode.is_negative and not (operation.body or list(operation.iter_parameters())):
            continue

        @settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy(generation_mode=mode))
        def ask(case):
            case.call_and_validate(headers=bearer(TOKEN), checks=checks)

        ask()
