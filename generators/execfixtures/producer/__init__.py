"""Cases for producers: a check, what its tool will do, and the records that must follow."""

from execfixtures.producer.cases import CASES, explore

__all__ = ["CASES", "explore"]
