"""Dishonest participants, each our own implementation with one lie that a case must catch."""
