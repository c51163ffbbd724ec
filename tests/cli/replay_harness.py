"""Replays a small story through `mete replay`, and reads back who ran when."""
import csv
import json
from typing import NamedTuple

from harness import MeteTest

MINUTE, HOUR, DAY, WEEK = 60, 3600, 86400, 604800
GRACE = 30
COLUMNS = ("id", "submit", "duration", "gpus", "account", "user", "priority", "time_limit",
           "min_runtime", "resumable", "nodes", "gpu_type", "segment", "spread_segments",
           "consolidate_segments", "exclusive", "elastic", "class", "speedup",
           "widths", "speedup_guess", "grace", "qos",
           "partition", "begin")


class Run(NamedTuple):
    job: str
    start: int
    end: int
    gpus: int
    nodes: set
    outcome: str


def job(name, submit, duration, gpus, account="a", **columns):
    return dict(id=name, submit=submit, duration=duration, gpus=gpus, account=account, **columns)


def batch(name, count, *arguments, **columns):
    """Equal jobs, named name-0, name-1 and so on."""
    return [job(f"{name}-{i}", *arguments, **columns) for i in range(count)]


def stream(name, times, *arguments, **columns):
    """Equal jobs, one submitted at each of the times."""
    return [job(f"{name}-{i}", time, *arguments, **columns) for i, time in enumerate(times)]


def site(nodes, gpus=8, protection=HOUR, **keys):
    """Equal nodes n1, n2 and so on. Unless `protection` is None, jobs can resume."""
    contract = {"default_min_runtime": protection, "default_resumable": True, "grace": GRACE}
    return {"nodes": [{"names": f"n[1-{nodes}]", "gpus": gpus}],
            **({} if protection is None else {"contract": contract}), **keys}


class Schedule:
    """Wherever a name is asked for, that of a batch or a stream means all of its jobs."""

    def __init__(self, path):
        with open(path, encoding="utf-8") as rows:
            self.all = [Run(row["job"], int(row["start"]), int(row["end"]), int(row["gpus"]),
                            {part.split(":")[0] for part in row["placement"].split()},
                            row["outcome"]) for row in csv.DictReader(rows)]

    def runs(self, name):
        return [run for run in self.all if name in (run.job, run.job.split("-")[0])]

    def start(self, name):
        return self.runs(name)[0].start

    def preempted(self, by=float("inf")):
        return [run for run in self.all if run.outcome == "preempted" and run.end <= by]

    def held(self, name, time):
        return sum(run.gpus for run in self.runs(name) if run.start <= time < run.end)

    def mean_held(self, name, begin, end):
        return sum(run.gpus * max(0, min(run.end, end) - max(run.start, begin))
                   for run in self.runs(name)) / (end - begin)


class ReplayTest(MeteTest):
    def replay(self, cluster, jobs, policy="mete"):
        """The schedule, which must also satisfy `mete verify`."""
        self.write("cluster.yaml", json.dumps(cluster, indent=1))
        with open(self.folder / "jobs.csv", "w", encoding="utf-8", newline="") as out:
            writer = csv.DictWriter(out, COLUMNS)
            writer.writeheader()
            writer.writerows(jobs)
        inputs = "--cluster", "cluster.yaml", "jobs.csv"
        self.mete("replay", *inputs, "--policy", policy, "--schedule", "schedule.csv")
        self.mete("verify", *inputs, "schedule.csv")
        return Schedule(self.folder / "schedule.csv")
