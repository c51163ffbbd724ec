"""A busy daemon of 12 accounts and 128 GPUs, which the tests of one file share."""
import json
import os
import pwd

from live_harness import ANN, LiveTest, until

HOUR = 3600
ME = pwd.getpwuid(os.geteuid()).pw_name
OTHER_USER = ANN if os.geteuid() == 0 else None
MARKUP = '</script><img src=x onerror="window.hit=1">\\'
ODD_ACCOUNT = "<b>r&d?#%"
DRAIN_REASON = ("Xid 79 twice since Monday; the vendor will replace the riser and the board on "
                "Thursday, under ticket 48213-B1")
TEAMS = ["speech", "speed", "robotics", "protein", "weather", "language", "theory", "students"]
ACCOUNTS = {"vision": 30, **dict.fromkeys(TEAMS, 6), ODD_ACCOUNT: 6,
            "physics": {"share": 16, "accounts": {"plasma": 1, "lattice": 1}}}
PATHS = ["vision", *TEAMS, ODD_ACCOUNT, "physics/plasma", "physics/lattice"]


class BusySite(LiveTest):
    """vision holds 75% on a budget of 30%, each other account a few GPUs, and students theirs as
    unallocated time. One GPU is drained and none is free. 150 jobs and an array of 200 wait, and so
    does the service chat."""

    def start(self):
        self.setUp()
        self.serve("--listen", 0, "--no-scopes", gpus=128, cluster=json.dumps({
            "nodes": [{"names": "box", "gpus": 128}], "accounts": ACCOUNTS,
            "services": [{"name": "chat", "demand": 0, "replica_gpus": 8}]}))
        self.post("/v1/nodes/drain", {"gpu": 127, "reason": DRAIN_REASON})
        self.ended = self.submit("exit 3", name="broken", account="theory")
        self.wait(self.ended)
        self.running = {path: self.submit(
            "exec sleep 3600", account=path, name=MARKUP if path == ODD_ACCOUNT else "train",
            gpus={"vision": 96, "students": 1}.get(path, 3), time_limit=2 * HOUR,
            **{"min_runtime": 0} if path == "students" else {}) for path in PATHS}
        for job in self.running.values():
            self.wait(job, until="started")
        self.array = self.wait_in_line("sweep", account="vision", array="1-200")
        self.waiting = [self.wait_in_line(f"tune-{n}", account=TEAMS[n % 7]) for n in range(149)]
        self.newest = self.wait_in_line("newest", account="physics/plasma", user=OTHER_USER)
        self.post("/v1/services/chat/demand", {"gpus": 8, "for": None})
        until(lambda: self.job(self.newest)["reason"] != "new", "a pass")

    def wait_in_line(self, name, **terms):
        return self.submit("true", name=name, gpus=16, time_limit=HOUR, **terms)
