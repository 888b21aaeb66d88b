"""Files of records."""

import hashlib
import json
from collections.abc import Iterator


def process_records(count: int) -> Iterator[str]:
    """Records as a producer in another language writes them, each with own times and digests."""
    for n in range(count):
        digest = "sha256:" + hashlib.sha256(str(n).encode()).hexdigest()
        second = f"2030-01-{n // 86400 + 1:02}T{n // 3600 % 24:02}:{n // 60 % 60:02}:{n % 60:02}"
        record = {
            "schemaVersion": "execution-result/v1",
            "resultId": digest[7:39],
            "producer": {"id": "bench", "version": "1.0.0"},
            "subject": {"id": f"checks/check-{n}", "kind": "test", "revision": "5e" * 20},
            "status": "pass",
            "stage": "checked",
            "ran": True,
            "required": True,
            "reason": {"code": "check-passed", "message": None},
            "startedAt": f"{second}.100Z",
            "completedAt": f"{second}.350Z",
            "durationMs": 250,
            "exitCode": 0,
            "signal": None,
            "tool": {"id": "checker", "version": "3.1.4", "source": None},
            "inputDigests": {"model.txt": digest},
            "outputDigest": digest[:7] + digest[:6:-1],
            "configuration": {},
            "resourceLimits": {"timeoutMs": 60000},
            "assumptions": ["exit-zero-means-pass"],
            "limitations": [],
            "artifactStatus": "real",
            "origin": None,
        }
        yield json.dumps(record, separators=(",", ":")) + "\n"
