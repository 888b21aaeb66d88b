#!/bin/sh
# Runs every check whatever the others did, then decides once. Run it beside policy.toml.
set -eu

# A new folder, so that no result of an earlier run can stand in for one of today's.
results=$(mktemp -d)
trap 'rm -r "$results"' EXIT

execmatrix run -o "$results/tests.jsonl" -- pytest || true
execmatrix run -o "$results/compile.jsonl" --subject compile --fail-exit 1 \
  -- python -m compileall -q . || true

execmatrix gate --policy policy.toml "$results/tests.jsonl" "$results/compile.jsonl"
