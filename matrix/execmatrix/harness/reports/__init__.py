"""The harness's results for people and for other programs."""
