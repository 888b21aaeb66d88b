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
          mapfile -t candidates < <(
            for name in python3 python $(compgen -c python3. | grep -Ex 'python3\.[0-9]+' | sort -uV); do
              type -aP "$name" || true
            done
            compgen -G "${RUNNER_TOOL_CACHE:-/opt/hostedtoolcache}/Python/*/*/bin/python3" | sort -V
          )
        fi
        for python in "${candidates[@]}"; do
          # -I keeps the checkout's own modules from standing in for venv or pip.
          "$python" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2> /dev/null || continue
          if "$python" -I -m venv "$RUNNER_TEMP/execmatrix"; then
            exec "$RUNNER_TEMP/execmatrix/bin/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"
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
        FILES: ${{ inputs.files }}
        AGAINST: ${{ inputs.against }}
        JOB: ${{ inputs.job }}
        POLICY: ${{ inputs.policy }}
        EXPECT: ${{ inputs.expect }}
        EXPECT_FROM: ${{ inputs.expect-from }}
        ALLOW: ${{ inputs.allow }}
        REVISION: ${{ inputs.revision }}
        CLAIMS: ${{ inputs.claims }}
        REPORT_ONLY: ${{ inputs.report-only }}
      run: |
        execmatrix=$RUNNER_TEMP/execmatrix/bin/execmatrix
        verdict=$RUNNER_TEMP/execmatrix-verdict.txt
        shopt -s globstar
        files=() options=()
        while read -r line; do
          # A glob that matches nothing stays as it is, and is reported as a missing file.
          if [[ -z $line || -e $line ]] || ! compgen -G "$line" > /dev/null; then
            files+=(${line:+"$line"})
          else
            mapfile -t -O "${#files[@]}" files < <(compgen -G "$line")
          fi
        done <<< "$FILES"
        add() { while read -r line; do options+=(${line:+"$1=$line"}); done <<< "$2"; }
        add --against "$AGAINST"
        add --job "$JOB"
        add --policy "$POLICY"
        add --expect "$EXPECT"
        add --expect-from "$EXPECT_FROM"
        add --allow "$ALLOW"
        if [[ $REVISION == HEAD ]]; then REVISION=$(git rev-parse --verify HEAD) || exit 2; fi
        add --revision "$REVISION"
        claims=(${CLAIMS:+"--claims=$CLAIMS" ${REVISION:+"--revision=$REVISION"}})

        status=0
        keep_worst() { status=$(($1 > status ? $1 : status)); }
        : > "$verdict"
        if [[ $REVISION ]]; then
          # Records, and reports that name a commit, keep their own.
          records=$RUNNER_TEMP/execmatrix-records.jsonl
          if ! "$execmatrix" adapt --revision="$REVISION" -- "${files[@]}" > "$records" 2>> "$verdict"; then
            # The gate tells an empty input (1) from an unreadable one (2).
            keep_worst 1
            "$execmatrix" gate -- "${files[@]}" > /dev/null 2>&1 || keep_worst $?
          fi
          files=("$records")
        fi
        "$execmatrix" gate "${options[@]}" -- "${files[@]}" >> "$verdict" 2>&1 || keep_worst $?
        if [[ $CLAIMS ]]; then
          echo >> "$verdict"
          "$execmatrix" claims "${claims[@]}" -- "${files[@]}" >> "$verdict" 2>&1 || keep_worst $?
        fi

        # A test's name must not pass for a command to the runner.
        resume=$(od -An -N16 -tx1 /dev/urandom | tr -d " ")
        echo "::stop-commands::$resume"
        sed '/^::error /d' "$verdict"
        echo "::$resume::"
        # Only the gate's own annotations begin a line so.
        sed -n '/^::error /p' "$verdict"
        {
          printf '## execmatrix gate\n\n'
          sed -n '/^::error /d; 1,200s/^/    /p' "$verdict"
          echo
          # Whatever keeps the summary from being whole is in the verdict already.
          "$execmatrix" summary --format=markdown "${options[@]}" ${CLAIMS:+"--claims=$CLAIMS"} \
            -- "${files[@]}" 2> /dev/null || true
        } >> "$GITHUB_STEP_SUMMARY"
        echo "exit-code=$status" >> "$GITHUB_OUTPUT"
        [[ ${REPORT_ONLY,,} == true && $status == 1 ]] || exit "$status"

    - id: certify
      if: inputs.command == 'certify'
      shell: bash
      env:
        ROLE: ${{ inputs.role }}
        PARTICIPANT: ${{ inputs.participant }}
        KNOWN_FAILURES: ${{ inputs.known-failures }}
        OUT: ${{ inputs.out }}
      run: |
        words=$(xargs printf '%s\n' <<< "$PARTICIPANT")
        mapfile -t participant <<< "$words"
        rm -f -- "$OUT/report.md"
        resume=$(od -An -N16 -tx1 /dev/urandom | tr -d " ")
        echo "::stop-commands::$resume"
        status=0
        "$RUNNER_TEMP/execmatrix/bin/execmatrix" certify --role="$ROLE" --out="$OUT" \
          ${KNOWN_FAILURES:+"--known-failures=$KNOWN_FAILURES"} -- "${participant[@]}" 2>&1 || status=$?
        echo "::$resume::"
        if [[ -f $OUT/report.md ]]; then cat -- "$OUT/report.md" >> "$GITHUB_STEP_SUMMARY"; fi
        echo "exit-code=$status" >> "$GITHUB_OUTPUT"
        exit "$status"
