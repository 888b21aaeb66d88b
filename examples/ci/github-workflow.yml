# Save as .github/workflows/tests.yml, and replace OWNER with the account that hosts execmatrix.
name: tests

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        python: ["3.12", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: pip install pytest .
      - run: pytest --junitxml=junit.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: python-${{ matrix.python }}
          path: junit.xml

  # Make this the required check. It must always run, because GitHub accepts a skipped one.
  gate:
    needs: test
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: reports
      - uses: OWNER/execmatrix@main
        with:
          # Each job's report is named, so that one which never arrived is an error.
          files: |
            reports/python-3.12/junit.xml
            reports/python-3.13/junit.xml
          policy: policy.toml
          # The commit that every job checked out. On pull_request it is GitHub's test merge.
          revision: ${{ github.sha }}
      # A report does not show everything that can fail a job.
      - if: needs.test.result != 'success'
        run: exit 1
