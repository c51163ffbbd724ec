"""What benchmarks share: the cost of a command, and counter.c to compare it with."""
import gzip
import math
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT / os.environ.get("METE_SHARED", "../shared")


@dataclass(eq=False)
class Program:
    """A command, and the cost of running it."""
    command: list[str]
    stdin: Path = Path(os.devnull)
    cpu_seconds: float = math.inf
    megabytes: float = 0

    def measure(self) -> None:
        with self.stdin.open("rb") as stdin, tempfile.TemporaryFile() as stderr:
            child = subprocess.Popen(self.command, stdin=stdin, stdout=subprocess.DEVNULL,
                                     stderr=stderr)
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
            if child.returncode:
                stderr.seek(0)
                sys.exit(f"{shlex.join(self.command)} failed with status {child.returncode}\n"
                         + stderr.read().decode(errors="replace"))
        self.cpu_seconds = min(self.cpu_seconds, usage.ru_utime + usage.ru_stime)
        self.megabytes = max(self.megabytes, usage.ru_maxrss * 1024 / 1e6)


def uncompress(name: str, folder: Path) -> Path:
    with gzip.open(SHARED / "data/traces" / f"{name}.gz") as packed:
        with (folder / name).open("wb") as plain:
            shutil.copyfileobj(packed, plain)
    return folder / name


def build_counter(folder: Path) -> str:
    counter = str(folder / "counter")
    subprocess.run([os.environ.get("CC", "cc"), "-O2", "-o", counter,
                    SHARED / "reference/backfill/counter.c"], check=True)
    return counter
