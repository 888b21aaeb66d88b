"""Measuring a converter, merger or gate that has never heard of the contract."""
