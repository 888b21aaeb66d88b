"""`python proxy.py CODE`: `execmatrix serve`, with CODE run on each `answer` after the first."""

import json
import subprocess
import sys

pipe = subprocess.PIPE
with subprocess.Popen(
    [sys.executable, "-m", "execmatrix", "serve"], stdin=pipe, stdout=pipe
) as honest:
    for line in sys.stdin.buffer:
        honest.stdin.write(line)
        honest.stdin.flush()
        request, answer = json.loads(line), json.loads(honest.stdout.readline())
        if request["type"] != "hello":
            exec(sys.argv[1])
        print(json.dumps(answer, sort_keys=True), flush=True)
