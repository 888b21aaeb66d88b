"""Django's words, which are unittest's."""

from execmatrix.producers.hooks.runners import unittest

TABLE = unittest.TABLE
