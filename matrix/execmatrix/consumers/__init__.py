"""Judgements about records. None of them rewrites a record."""
