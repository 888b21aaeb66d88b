"""The tool that producers are asked to run. It follows a plan, and journals what happens to it.

The harness compiles this file into a case's folder and runs it with `python -I -S`. It starts
hundreds of times in a run, so it imports only what is built into the interpreter: `posix`
instead of `os`.
"""

# ruff: noqa: PTH123, SIM105

import _signal  # type: ignore[import-not-found]
import marshal
import posix
import sys
import time

PLAN, JOURNAL = ".plan", ".journal"
_BEAT_SECONDS = 0.02
# Counted in the probe's own turns, so a machine that stalls stretches the allowance too.
LATE_MS = 240
_LATE_BEATS = round(LATE_MS / 1000 / _BEAT_SECONDS)


class Probe:
    """The interpreter of a plan. A step is a method's name, followed by its arguments."""

    def __init__(
        self, who: str, folder: str, lifetime: float, timeout: float, grace: float
    ) -> None:
        self.journal = posix.open(f"{folder}/{JOURNAL}", posix.O_WRONLY | posix.O_APPEND)
        self.give_up_at = time.monotonic() + lifetime
        self.deadline = time.monotonic() + timeout if timeout else self.give_up_at
        self.grace = grace
        self.late_beats = 0
        self.begin(who)

    def begin(self, who: str) -> None:
        # The lock on the byte at our process id shows that we live; a zombie holds none.
        posix.lseek(self.journal, posix.getpid(), 0)
        posix.lockf(self.journal, posix.F_TLOCK, 1)
        self.who = who
        self.note(
            "start",
            [
                word.encode(errors="surrogateescape").hex()
                for word in (posix.getcwd(), *sys.argv[1:])
            ],
        )

    def note(self, what: str, detail: int | str | list[str] = "") -> None:
        """No text here needs escaping, so Python's spelling is JSON but for the quotes."""
        event = [self.who, posix.getpid(), what, time.time_ns() // 1000, detail]
        posix.write(self.journal, f"{event}\n".replace("'", '"').encode())

    def follow(self, step: list[object]) -> None:
        getattr(self, str(step[0]))(*step[1:])

    def write(self, stream: int, text: str, times: int) -> None:
        data = memoryview(text.encode("latin-1") * times)
        while data:
            try:
                data = data[posix.write(stream, data) :]
            except BlockingIOError:
                time.sleep(0.001)
            except OSError:
                return

    def close(self) -> None:
        for stream in (1, 2):
            posix.dup2(posix.open("/dev/null", posix.O_WRONLY), stream)

    def read(self) -> None:
        import select

        try:
            ended = select.select([0], [], [], self.give_up_at - time.monotonic())[0]
            if not ended or posix.read(0, 1):
                self.note("input", "data" if ended else "an open stream")
        except OSError:
            pass

    def look_for(self, variable: str) -> None:
        if variable.encode() not in posix.environ:
            self.note("unset", variable)

    def save(self, path: str, text: str) -> None:
        with open(path, "wb") as file:
            file.write(text.encode())

    def backdate(self, path: str, seconds: int) -> None:
        posix.utime(path, (time.time() - seconds, time.time() - seconds))

    def remove(self, path: str) -> None:
        try:
            posix.unlink(path)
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

    def fork(self, who: str) -> None:
        settled, tell = posix.pipe()
        if posix.fork():
            posix.close(tell)
            posix.read(settled, 1)
            return
        self.begin(who)
        if who in ("escapee", "daemon", "straggler"):
            posix.setsid()
        if who == "daemon":
            self.close()
        if who == "deaf child":
            self.trap(["sleep", 0])
            self.close()
        posix.close(tell)
        if who == "straggler":
            self.sleep(200)
            self.exit(0)
        self.linger()

    def ready(self) -> None:
        self.note("ready")

    def linger(self, chatter: str = "") -> None:
        """Live until a signal comes, the harness removes the journal, or patience runs out."""
        while posix.fstat(self.journal).st_nlink:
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
        posix._exit(code)

    def die(self, name: str) -> None:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        number = getattr(_signal, name)
        if name != "SIGKILL":
            _signal.signal(number, _signal.SIG_DFL)
        self.note("die", name)
        posix.kill(posix.getpid(), number)


def main() -> None:
    # Ignored and blocked signals are inherited, and must not change how the probe ends.
    _signal.signal(_signal.SIGTERM, _signal.SIG_DFL)
    _signal.pthread_sigmask(_signal.SIG_SETMASK, ())
    folder = sys.argv[0].rpartition("/")[0]
    who = "version" if "--version" in sys.argv else "tool"
    with open(f"{folder}/{PLAN}", "rb") as file:
        plan = marshal.load(file)
    probe = Probe(who, folder, plan["lifetime"], plan["timeouts"][who], plan["grace"])
    for step in plan[who]:
        probe.follow(step)


if __name__ == "__main__":
    main()
