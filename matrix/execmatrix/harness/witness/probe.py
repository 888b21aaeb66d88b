"""The tool that producers are asked to run. It follows a plan, and journals what happens to it.

The harness compiles this file into a case's folder and runs it with `python -I -S`. It starts
hundreds of times in a run, so it imports only what is built into the interpreter: `posix` or
`nt` instead of `os`.
"""

# ruff: noqa: PTH123, SIM105

import _signal  # type: ignore[import-not-found]
import _thread
import marshal
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os as system
else:
    system = __import__("nt" if sys.platform == "win32" else "posix")

PLAN, JOURNAL = ".plan", ".journal"
# How a process ends on Windows where POSIX has these signals.
CRASH_STATUSES = {
    "SIGSEGV": 0xC0000005,
    "SIGBUS": 0xC0000006,
    "SIGILL": 0xC000001D,
    "SIGFPE": 0xC0000094,
    "SIGABRT": 0xC0000409,
}
_CHILD = "--child"
_BEAT_SECONDS = 0.02
# Counted in the probe's own turns, so a machine that stalls stretches the allowance too.
LATE_MS = 240
_LATE_BEATS = round(LATE_MS / 1000 / _BEAT_SECONDS)


if sys.platform == "win32":
    import msvcrt

    def _set_lock(journal: int, byte: int, mode: int) -> None:
        # Far beyond the text, since nobody else may read a locked byte.
        system.lseek(journal, (1 << 32) + byte, 0)
        msvcrt.locking(journal, mode, 1)

    def lock(journal: int, pid: int, only_look: bool = False) -> None:
        _set_lock(journal, pid, msvcrt.LK_NBLCK)
        if only_look:
            _set_lock(journal, pid, msvcrt.LK_UNLCK)

    def _append(journal: int, line: bytes) -> None:
        """O_APPEND is a seek and a write here, so the processes take turns."""
        while True:
            try:
                _set_lock(journal, 0, msvcrt.LK_NBLCK)
                break
            except OSError:
                time.sleep(0.001)
        system.write(journal, line)
        _set_lock(journal, 0, msvcrt.LK_UNLCK)

else:
    _append = system.write

    def lock(journal: int, pid: int, only_look: bool = False) -> None:
        """Lock the byte that shows that a process lives; a zombie holds none. Raises OSError."""
        system.lseek(journal, pid, 0)
        system.lockf(journal, system.F_TEST if only_look else system.F_TLOCK, 1)


class Probe:
    """The interpreter of a plan. A step is a method's name, followed by its arguments."""

    def __init__(
        self, who: str, folder: str, lifetime: float, timeout: float, grace: float
    ) -> None:
        self.folder = folder
        self.journal = system.open(f"{folder}/{JOURNAL}", system.O_WRONLY | system.O_APPEND)
        self.give_up_at = time.monotonic() + lifetime
        self.deadline = time.monotonic() + timeout if timeout else self.give_up_at
        self.grace = grace
        self.late_beats = 0
        self.begin(who)

    def begin(self, who: str) -> None:
        lock(self.journal, system.getpid())
        self.who = who
        here = system.getcwd().replace("\\", "/") if sys.platform == "win32" else system.getcwd()
        words = (here, *sys.argv[1:])
        self.note("start", [word.encode(errors="surrogateescape").hex() for word in words])

    def note(self, what: str, detail: int | str | list[str] = "") -> None:
        """No text here needs escaping, so Python's spelling is JSON but for the quotes."""
        event = [self.who, system.getpid(), what, time.time_ns() // 1000, detail]
        _append(self.journal, f"{event}\n".replace("'", '"').encode())

    def follow(self, step: list[object]) -> None:
        getattr(self, str(step[0]))(*step[1:])

    def write(self, stream: int, text: str, times: int) -> None:
        data = memoryview(text.encode("latin-1") * times)
        while data:
            try:
                data = data[system.write(stream, data) :]
            except BlockingIOError:
                time.sleep(0.001)
            except OSError:
                return

    def close(self) -> None:
        null = "nul" if sys.platform == "win32" else "/dev/null"
        for stream in (1, 2):
            system.dup2(system.open(null, system.O_WRONLY), stream)

    def read(self) -> None:
        def wait_for_input() -> None:
            try:
                if system.read(0, 1):
                    self.note("input", "data")
            except BlockingIOError:
                self.note("input", "an open stream")
            except OSError:
                pass
            waiting.release()

        waiting = _thread.allocate_lock()
        waiting.acquire()
        _thread.start_new_thread(wait_for_input, ())
        if not waiting.acquire(timeout=max(0, self.give_up_at - time.monotonic())):
            self.note("input", "an open stream")

    def look_for(self, variable: str) -> None:
        if not {variable, variable.encode()} & system.environ.keys():
            self.note("unset", variable)

    def save(self, path: str, text: str, encoding: str) -> None:
        with open(path, "wb") as file:
            file.write(text.encode(encoding))

    def backdate(self, path: str, seconds: int) -> None:
        """The date is also rounded down to two seconds, as on FAT."""
        system.utime(path, ((time.time() - seconds) // 2 * 2,) * 2)

    def remove(self, path: str) -> None:
        try:
            system.unlink(path)
        except FileNotFoundError:
            pass

    def sleep(self, milliseconds: int) -> None:
        time.sleep(milliseconds / 1000)

    def trap(self, step: list[object]) -> None:
        def on_term(*_: object) -> None:
            self.deadline, self.late_beats = time.monotonic() + self.grace, 0
            self.note("term")
            self.follow(step)

        _signal.signal(_signal.SIGTERM, on_term)

    def tidy_up(self) -> None:
        """Use some of the grace, since SIGTERM may be heard even if SIGKILL follows at once."""
        _signal.signal(_signal.SIGTERM, _signal.SIG_IGN)
        self.sleep(10)
        self.note("tidied")

    def fork(self, who: str) -> None:
        if sys.platform == "win32":
            self._start_child()
            return
        settled, tell = system.pipe()
        if system.fork():
            system.close(tell)
            system.read(settled, 1)
            return
        self.begin(who)
        if who in ("escapee", "daemon", "straggler"):
            system.setsid()
        if who == "daemon":
            self.close()
        if who == "deaf child":
            self.trap(["tidy_up"])
            self.close()
        system.close(tell)
        if who == "straggler":
            self.sleep(200)
            self.exit(0)
        self.linger()

    def _start_child(self) -> None:
        """As a program of its own, for Windows, and only for the kind that merely lingers."""
        words = [sys.executable, "-I", "-S", sys.argv[0], _CHILD]
        system.spawnv(system.P_NOWAIT, sys.executable, [f'"{word}"' for word in words])
        with open(f"{self.folder}/{JOURNAL}", "rb") as journal:
            while b'"child"' not in journal.read() and time.monotonic() < self.give_up_at:
                journal.seek(0)
                time.sleep(_BEAT_SECONDS)

    def ready(self) -> None:
        self.note("ready")

    def linger(self, chatter: str = "") -> None:
        """Live until a signal comes, the harness removes the plan, or patience runs out."""
        while system.access(f"{self.folder}/{PLAN}", system.F_OK):
            if time.monotonic() > self.give_up_at:
                self.note("outlived")
                break
            is_late = time.monotonic() > self.deadline
            time.sleep(_BEAT_SECONDS)
            self.note("alive")
            for stream in (1, 2):
                self.write(stream, chatter, 1)
            self.late_beats += is_late
            if self.late_beats == _LATE_BEATS:
                self.note("overdue")
        self.exit(0)

    def exit(self, code: int) -> None:
        self.note("exit", code)
        system._exit(code - (code >> 31 << 32))  # It takes a signed number.

    def die(self, name: str) -> None:
        if sys.platform == "win32":
            self.exit(CRASH_STATUSES[name])
            return
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        number = getattr(_signal, name)
        if name != "SIGKILL":
            _signal.signal(number, _signal.SIG_DFL)
        self.note("die", name)
        system.kill(system.getpid(), number)


def main() -> None:
    # Ignored and blocked signals are inherited, and must not change how the probe ends.
    _signal.signal(_signal.SIGTERM, _signal.SIG_DFL)
    if sys.platform != "win32":
        _signal.pthread_sigmask(_signal.SIG_SETMASK, ())
    folder = sys.argv[0].rpartition("/")[0]
    who = "version" if "--version" in sys.argv else "tool"
    with open(f"{folder}/{PLAN}", "rb") as file:
        plan = marshal.load(file)
    if sys.argv[1:] == [_CHILD]:
        Probe("child", folder, plan["lifetime"], 0, plan["grace"]).linger()
    probe = Probe(who, folder, plan["lifetime"], plan["timeouts"][who], plan["grace"])
    for step in plan[who]:
        probe.follow(step)


if __name__ == "__main__":
    main()
