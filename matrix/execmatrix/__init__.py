"""One honest record for every check in CI."""
