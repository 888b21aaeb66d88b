"""SARIF 2.1.0, the report format of scanners and linters."""
