"""A pytest plugin for `nox -s mutmut`, which runs the tests once for each mutant."""

from hypothesis import Phase, settings


def pytest_configure():
    # A mutant dies of any failing example, so the smallest is not worth finding.
    settings.register_profile("quick", settings.default, max_examples=20, phases=[Phase.generate])
    settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    # mutmut does not see what another process executes.
    items[:] = [item for item in items if "cli" not in item.fixturenames]
