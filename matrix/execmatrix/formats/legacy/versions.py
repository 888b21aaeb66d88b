"""A later version of an artifact may give its words another meaning."""

from execmatrix.formats.json_report import JsonReport, at, text


def require_version(report: JsonReport, *known: str) -> str:
    version = text(at(report.root, "schemaVersion"))
    if version is None or version not in known:
        problem = f"has the schemaVersion {version or 'of no artifact'}, not {' or '.join(known)}"
        raise report.damage or report.source.damaged(problem)
    return version
