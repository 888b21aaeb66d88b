"""Plumbing that knows nothing of the contract."""
