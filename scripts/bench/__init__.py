"""The benchmark: `nox -s bench`."""
