"""The summaries that pipelines wrote before the contract."""

from execfixtures.case import Json


def metadata(run: Json) -> Json:
    """Of all this, only the commit is a fact about the checks."""
    return {
        "generatedAtUtc": run["stamp"],
        "generatedAtLocal": run["stamp"].replace("Z", "+00:00"),
        "timezoneOffset": "+00:00",
        "gitCommit": run["commit"],
        "branch": "main",
        "runner": {"name": run["host"], "os": "linux", "arch": "x64", "ci": True},
        "toolVersions": {"node": f"v{run['version']}"},
    }


AT_COMMIT = {"subject.revision": ("$commit",)}
