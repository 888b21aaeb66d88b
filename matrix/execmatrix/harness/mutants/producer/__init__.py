"""Producers with one fault each."""

from execmatrix.harness.mutants.producer import mistakes  # noqa: F401 - adds mutants
from execmatrix.harness.mutants.producer.lies import MUTANTS

__all__ = ["MUTANTS"]
