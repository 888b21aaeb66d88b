"""How a nox session ended, in the same words as for tox."""

from execmatrix.producers.hooks.runners import tox

TABLE = tox.TABLE
