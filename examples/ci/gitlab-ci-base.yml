# Gates a merge request against its target branch, with no committed baseline.
# Save as .gitlab-ci.yml, and set the variable EXECMATRIX_SOURCE to a wheel or a git+https URL.
test:
  image: python:3.13
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_REF_PROTECTED == "true"
  script:
    - pip install pytest . "$EXECMATRIX_SOURCE"
    # The outcome is in the records, and the gate decides.
    - execmatrix run -o results.jsonl -- pytest || true
    - |
      if [ -n "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" ]; then
        branch=$(python -c 'import sys, urllib.parse as u; print(u.quote(sys.argv[1], safe=""))' \
          "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
        # The token is in the query, since curl would send its header on to the storage's host.
        curl --fail --silent --show-error --location --get --output base.zip \
          --data-urlencode "job=$CI_JOB_NAME" --data-urlencode "job_token=$CI_JOB_TOKEN" \
          "$CI_API_V4_URL/projects/$CI_PROJECT_ID/jobs/artifacts/$branch/download" ||
          { echo "No base: the target branch needs a successful pipeline with this job."; exit 2; }
        set -- --against base.zip
      else
        # What was merged has been reviewed, and only a successful pipeline can be a base.
        set -- --allow skip --allow unsupported
      fi
      execmatrix summary "$@" --format html results.jsonl > summary.html || true
      execmatrix gate "$@" results.jsonl
  artifacts:
    when: always
    expose_as: test summary
    paths: [summary.html, results.jsonl]
