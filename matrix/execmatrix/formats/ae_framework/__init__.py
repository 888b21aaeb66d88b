"""The status artifacts of ae-framework, which the contract replaces."""
