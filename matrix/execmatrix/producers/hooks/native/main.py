"""The script that shims and hooks start: `python -I -S main.py NAME REAL ARGUMENT...`."""

import sys
from importlib import import_module
from pathlib import Path

if __name__ == "__main__":
    # The package around us is slow to import, and needs more than the standard library.
    sys.path.append(str(Path(__file__).parents[2]))
    import_module("hooks.native.relay").main()
