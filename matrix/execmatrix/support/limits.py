"""What an input may hold before it is refused. docs/limits.md explains each number."""

import sys

MIB = 1 << 20

MAX_FILE_BYTES = 4096 * MIB
# One record, one line of text or one entry of a report.
MAX_ENTRY_BYTES = 32 * MIB
MAX_NESTING = 200
MAX_SETTINGS_BYTES = 64 * MIB
MAX_EXIT_CODE = 0xFFFFFFFF if sys.platform == "win32" else 255
