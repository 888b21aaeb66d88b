"""The conformance harness. It sees participants through the protocol only."""
