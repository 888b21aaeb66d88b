name: execmatrix
description: Gate on what checks really did, or certify an implementation, with a step summary.

inputs:
  command:
    description: gate or certify.
    default: gate
  files:
    description: "gate: records, reports, folders or globs, one per line."
  against:
    description: "gate: the base branch's results, one file or folder per line."
  base-artifacts:
    description: "gate: fetch the base branch's last artifacts with these names or globs, one per line."
  base-branch:
    description: "gate: the branch to fetch them from. By default the pull request's base, or the default branch."
  require-base:
    description: "gate: false gates without a base, and warns, if no run has those artifacts."
    default: "true"
  comment:
    description: "gate: true keeps the summary in one comment on the pull request."
    default: "false"
  comment-key:
    description: "gate: a name that gives this step a comment of its own, if its job has several gates."
  token:
    description: "gate: the token for base-artifacts and comment."
    default: ${{ github.token }}
  job:
    description: "gate: the job that these results are of."
  policy:
    description: "gate: the policy file."
  expect:
    description: "gate: subjects that must be present, one per line."
  expect-from:
    description: "gate: an earlier run, whose subjects must be present."
  allow:
    description: "gate: OUTCOME[:PATTERN] to tolerate, one per line."
  revision:
    description: "gate: the commit that was checked. A report that names none is taken to be of it."
  claims:
    description: "gate: a claims file. A claim that is not met fails the step."
  report-only:
    description: "gate: true shows a negative verdict without failing the step."
    default: "false"
  role:
    description: "certify: producer, adapter, consumer or validator."
  participant:
    description: "certify: the command to certify. Quotes group words; no shell runs it."
  known-failures:
    description: "certify: the file of known failures."
  out:
    description: "certify: the folder for the certificate and the reports."
    default: execmatrix-report
  python:
    description: A Python of version 3.11 or newer to install execmatrix with. By default one is found.
    default: python3

outputs:
  exit-code:
    description: 0 good, 1 a negative answer, 2 could not answer; the true one under report-only too.
    value: ${{ steps.gate.outputs.exit-code || steps.certify.outputs.exit-code }}

runs:
  using: composite
  steps:
    # Inputs reach the scripts through the environment, so no input is ever run as code.
    - id: install
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        PYTHON: ${{ inputs.python }}
      run: |
        if [[ $COMMAND != gate && $COMMAND != certify ]]; then
          echo "execmatrix: the input 'command' must be gate or certify" >&2
          exit 2
        fi
        candidates=("$PYTHON") problem="$PYTHON is not"
        if [[ ${PYTHON:-python3} == python3 ]]; then
          problem="no Python on PATH or in the runner's tool cache is"
          cache=${RUNNER_TOOL_CACHE:-/opt/hostedtoolcache}/Python
          # macOS has bash 3.2: no mapfile, and no braces within <(...).
          while read -r python; do candidates+=("$python"); done < <(
            for name in python3 python $(compgen -c python3. | grep -Ex 'python3\.[0-9]+' | sort -uV); do
              type -aP "$name" || true
            done
            printf '%s\n' "$cache"/*/*/bin/python3 "$cache"/*/*/python.exe | sort -V
          )
        fi
        for python in "${candidates[@]}"; do
          # -I keeps the checkout's own modules from standing in for venv or pip.
          "$python" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2> /dev/null || continue
          if "$python" -I -m venv "$RUNNER_TEMP/execmatrix"; then
            python=$RUNNER_TEMP/execmatrix/bin/python
            [[ -e $python ]] || python=$RUNNER_TEMP/execmatrix/Scripts/python.exe
            echo "python=$python" >> "$GITHUB_OUTPUT"
            exec "$python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"
          fi
          rm -rf -- "$RUNNER_TEMP/execmatrix"
        done
        echo "execmatrix: $problem version 3.11 or newer with venv; run actions/setup-python" \
          "first, or name one in the input 'python'" >&2
        exit 2

    - id: gate
      if: inputs.command == 'gate'
      shell: bash
      env:
        PYTHON_FOR_ACTION: ${{ steps.install.outputs.python }}
        INPUT_FILES: ${{ inputs.files }}
        INPUT_AGAINST: ${{ inputs.against }}
        INPUT_BASE_ARTIFACTS: ${{ inputs.base-artifacts }}
        INPUT_BASE_BRANCH: ${{ inputs.base-branch }}
        INPUT_REQUIRE_BASE: ${{ inputs.require-base }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_JOB: ${{ inputs.job }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_EXPECT: ${{ inputs.expect }}
        INPUT_EXPECT_FROM: ${{ inputs.expect-from }}
        INPUT_ALLOW: ${{ inputs.allow }}
        INPUT_REVISION: ${{ inputs.revision }}
        INPUT_CLAIMS: ${{ inputs.claims }}
        INPUT_REPORT_ONLY: ${{ inputs.report-only }}
      run: |
        "$PYTHON_FOR_ACTION" -I -X utf8 -m execmatrix.cli.action gate

    - id: certify
      if: inputs.command == 'certify'
      shell: bash
      env:
        PYTHON_FOR_ACTION: ${{ steps.install.outputs.python }}
        INPUT_ROLE: ${{ inputs.role }}
        INPUT_PARTICIPANT: ${{ inputs.participant }}
        INPUT_KNOWN_FAILURES: ${{ inputs.known-failures }}
        INPUT_OUT: ${{ inputs.out }}
      run: |
        "$PYTHON_FOR_ACTION" -I -X utf8 -m execmatrix.cli.action certify
