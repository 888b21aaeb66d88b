import os

import pytest
from hypothesis import HealthCheck, settings

from helpers import run_execmatrix

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

# Commands write annotations under this variable. A test that wants them sets it.
os.environ.pop("GITHUB_ACTIONS", None)


@pytest.fixture
def cli(tmp_path):
    """Runs the real command in the test's own folder."""

    def run(*arguments, **options):
        return run_execmatrix(*arguments, **{"cwd": tmp_path} | options)

    return run
