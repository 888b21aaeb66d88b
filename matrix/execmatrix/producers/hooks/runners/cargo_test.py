"""What the text of `cargo test` cannot say."""

from execmatrix.producers.hooks.runners.native import COMMON_ROWS
from execmatrix.producers.hooks.runners.table import RunnerTable

TABLE = RunnerTable(COMMON_ROWS)
