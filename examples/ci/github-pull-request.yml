# Gates against the base branch's last results, and keeps one comment on the pull request.
# Save as .github/workflows/tests.yml, and replace OWNER with the account that hosts execmatrix.
name: tests

on:
  pull_request:
  push:
    branches: [main]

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
    permissions:
      actions: read
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: python-*
          path: reports
      - uses: OWNER/execmatrix@main
        with:
          # A job that the base has and this run lacks blocks.
          files: reports
          base-artifacts: python-*
          comment: true
          # The commit that every job checked out. On pull_request it is GitHub's test merge.
          revision: ${{ github.sha }}
      # A report does not show everything that can fail a job.
      - if: needs.test.result != 'success'
        run: exit 1
