"""Deterministic conformance cases, written from the contract and not from execmatrix."""
