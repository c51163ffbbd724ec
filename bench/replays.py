"""What the benchmarks of mete's decisions share: running replays, and tables of their scores."""
import argparse
import importlib
import json
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, mean
from typing import Any

from yardstick import ROOT, SHARED

WORKLOADS = SHARED / "data/workloads"
PHILLY = WORKLOADS / "philly.csv"
BASELINES = "slurm", "backfill"
RATIOS = "wait", "longest", "undelivered"

Scores = Mapping[str, Any]


@dataclass
class Bench:
    """The program under measurement, and a folder for its inputs."""
    mete: Path
    folder: Path

    def run(self, *words: object) -> str:
        command = [str(self.mete), *map(str, words)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8")
        if done.returncode:
            sys.exit(f"{shlex.join(command)} failed with status {done.returncode}\n{done.stderr}")
        return done.stdout

    def json(self, *words: object) -> Any:
        return json.loads(self.run(*words, "--json"))

    def replay(self, *words: object, policy: str = "mete") -> Any:
        return self.json("replay", *words, "--policy", policy)["policies"][policy]

    def generate(self, options: str) -> Path:
        path = self.folder / "generated.csv"
        path.write_text(self.run("generate", *options.split()))
        return path

    def cluster(self, description: Mapping[str, object]) -> Path:
        path = self.folder / "cluster.yaml"
        path.write_text(json.dumps(description))
        return path


@contextmanager
def bench_for(mete: Path) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory(prefix="mete-bench-") as folder:
        yield Bench(mete.resolve(), Path(folder))


def parse_arguments(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Exits if there is no reference data."""
    arguments = parser.parse_args()
    if not SHARED.is_dir():
        print(f"Skipped: there is no reference data in {SHARED}; set METE_SHARED.")
        sys.exit(0)
    sys.dont_write_bytecode = True
    sys.path.append(str(SHARED / "check"))
    return arguments


def program(path: str) -> Path:
    if not Path(path).is_file():
        raise argparse.ArgumentTypeError(f"{path} does not exist; run scripts/test build")
    return Path(path)


def add_program_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--mete", type=program, default=str(ROOT / "build/mete"),
                        help="the program")


def checker(name: str) -> Any:
    """A module of the reference data's checkers."""
    return importlib.import_module(name)


def league_scores(bench: Bench, policy: str, cluster: str = "plain.yaml") -> Any:
    """The league's figures for the log that its `prepare` last wrote into the folder."""
    return checker("league").score(bench.mete, bench.folder, cluster, policy, False)


def philly_without_contract(bench: Bench, nodes: int) -> Path:
    description = checker("check_schedule").load_yaml(WORKLOADS / f"philly-{nodes}.yaml")
    del description["contract"]
    return bench.cluster(description)


def print_table(headings: list[str], rows: Iterable[list[str]]) -> None:
    print("| " + " | ".join(headings) + " |")
    print("|---|" + "--:|" * (len(headings) - 1))
    for row in rows:
        print("| " + " | ".join(row) + " |")
    print(flush=True)


def signed(points: float, decimals: int) -> str:
    if not round(points, decimals):
        return f"{0:.{decimals}f}"
    return f"{points:+.{decimals}f}".replace("-", "−")


def against(ours: list[Scores], theirs: list[Scores], decimals: int = 1) -> list[str]:
    """The geometric mean of each ratio over some logs, and the mean gain in occupancy."""
    pairs = list(zip(ours, theirs))
    return [*(f"{geometric_mean(a[key] / b[key] for a, b in pairs):.2f}" for key in RATIOS),
            signed(mean(100 * (a["useful"] - b["useful"]) for a, b in pairs), decimals)]


def baseline_headings() -> list[str]:
    return [heading for baseline in BASELINES for heading in (
        f"Against `{baseline}`: wait", "Longest", "Undelivered", "Occupancy")]
