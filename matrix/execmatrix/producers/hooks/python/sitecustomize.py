"""What every Python below `execmatrix run` imports first. It must parse on Python 2 as well."""

import os
import sys

_folder = os.path.dirname(__file__)
sys.path[:] = [_entry for _entry in sys.path if _entry != _folder]

try:
    if sys.version_info >= (3, 7) and os.environ.get("EXECMATRIX_EVENTS"):
        with open(os.path.join(_folder, "execmatrix_watcher.py"), "rb") as _stream:
            # coverage.py would add code with a real file name to the user's report.
            _code = compile(_stream.read(), "<execmatrix>", "exec")
        _names = {"__name__": "execmatrix_watcher"}  # type: dict[str, object]
        exec(_code, _names)
        _names["watch"](_folder)  # type: ignore[operator]
except Exception:
    pass

# The module of this name that we hide, such as Debian's, still gets its turn.
_own = sys.modules.pop(__name__)
try:
    __import__("sitecustomize")
except ImportError as _error:
    if "sitecustomize" not in (getattr(_error, "name", None) or str(_error)):
        raise
finally:
    sys.modules.setdefault(__name__, _own)
