"""Producers: they run a check and record what was observed."""
