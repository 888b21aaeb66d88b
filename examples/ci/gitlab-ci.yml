# Save as .gitlab-ci.yml, and set the variable EXECMATRIX_SOURCE to a wheel or a git+https URL.
test:
  image: python:3.13
  script:
    - pip install pytest . "$EXECMATRIX_SOURCE"
    - execmatrix run --policy policy.toml -o results.jsonl -- pytest
  after_script:
    - execmatrix export --to junit results.jsonl > junit.xml
    - execmatrix summary --policy policy.toml --format html results.jsonl > summary.html
  artifacts:
    when: always
    paths: [results.jsonl, summary.html]
    reports:
      junit: junit.xml
