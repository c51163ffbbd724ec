"""The same submissions go to plain Slurm and to Slurm under mete, which may change only when and
where a job starts."""
import re
import shlex
import subprocess

from live_harness import ANN, PATIENCE, as_user
from slurm_harness import ControlTest, slowly_until

# What these are given does not depend on what else runs, so they are submitted together.
TOGETHER = """
--gpus=2
--gres=gpu:3 --cpus-per-task=4
--gres=gpu:t4:1
--gpus=a100:2 --cpus-per-gpu=3 -N1
--gpus=2 --mem-per-gpu=1G -N1
--gpus=2 --ntasks-per-gpu=2 -N1
-N2 --gpus-per-node=2 --ntasks-per-node=2
-N2 -n6 --gpus-per-task=1
-n8 --gpus-per-task=1
-n4 --gpus-per-task=3
-n12
-n3 -c5
-n8 --mem-per-cpu=2G
-N1 -n10 --overcommit
-n10 --overcommit
-N2 -n20 --overcommit --gpus-per-node=1
-N1 --mincpus=4
-N1 --mem=0
-N2 --mem=3G
-N1 --exclusive
-N1 --exclusive=user --gpus=1
-N1 --oversubscribe
-N1 --gpus-per-socket=1 --sockets-per-node=1
-N1 --sockets-per-node=2 --cores-per-socket=4
-N1 --threads-per-core=1 --hint=compute_bound
-N1 -n2 --ntasks-per-core=1 --gres-flags=disable-binding --gpus=1
-N1 --gres=gpu:1,nic:1
-N1 --tmp=1G
-N1 --constraint=ib
-N2 --constraint='ib|fast'
-N2 --constraint='[ib|fast]'
-N3 --constraint='fast*1'
-N3 --contiguous
-N2 --switches=1@0:01
-N1 --exclude=n[1-5]
--nodelist=n[2,3]
-N2 --nodelist=n4
-n3 --distribution=arbitrary --nodelist=n1,n2,n1
-N2 -n4 --distribution=cyclic
-N1 --licenses=solver:2
-N1 --licenses=solver --gpus=1
-N1 --partition=small,gpu --gpus=1 --time=10
-N1 --partition=small,gpu --constraint=fast
-N3 --partition=small,gpu
-N1 --time=1 --deadline=now+1hour
-N1 --begin=now+3
-N1 --nice=100 --no-requeue --no-kill --wait-all-nodes=1
-N1 --requeue --signal=B:USR1@10 --time=5
-N1 --qos=normal --account=vision --comment=mine --wckey=key
-N1 --dependency=singleton
-N1 --reservation=kept --gpus=1
-N1 --array=1-3%2 --gpus=1
-N1 --hold
-N1 --begin=now+1hour
-N1 --partition=small --time=2-0
--gres=gpu:8
--gpus=100
--gres=gpu:v100:1
--mem=1T
--tmp=100T
-c9
-N1 -n9
-N2 --constraint='fast&ib'
--constraint=absent
--licenses=solver:3
--nodelist=n1 --gres=gpu:t4:1
--partition=absent
--account=absent
--qos=absent
--reservation=absent
"""

# What these are given depends on what is free, so each has the cluster to itself.
ALONE = """
--nodes=2-4 --gpus-per-node=1 --exclude=n[5-6]
--nodes=1-3 --use-min-nodes
-n3 --spread-job
--gpus=6
--gpus=4 --cpus-per-gpu=4
--time=5 --time-min=2
--prefer=fast --gpus=1
--partition=cpu,gpu
"""

SRUNS = ["--gpus=2", "-N2 -n4", "--gres=gpu:8", "--immediate --gpus=1", "--immediate=60 --gpus=1"]

# It counts the tasks that a step really gets.
SCRIPT = "srun echo task >tasks.$SLURM_JOB_ID"
ENDED = {"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "DEADLINE"}
FOR_NOW = "None|Priority|Resources|Licenses|Dependency|Reservation|JobArray|Nodes req|ReqNode"


class DifferentialTest(ControlTest):
    nodes, rack = 8, None
    hardware = {"n1": "Features=ib Gres=gpu:a100:4", "n2": "Features=ib Gres=gpu:a100:4,nic:1",
                "n3": "Gres=gpu:a100:4 Sockets=2 CoresPerSocket=4", "n4": "Gres=gpu:a100:4",
                "n5": "Features=fast Gres=gpu:t4:4",
                "n6": "Features=fast Gres=gpu:t4:4 TmpDisk=2000",
                "n7": "Gres=gpu:a100:4", "n8": "Gres=nic:1"}
    settings = """\
GresTypes=gpu,nic
Licenses=solver:2
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=2
PartitionName=small Nodes=n[1-2] MaxTime=1-0
PartitionName=cpu Nodes=n8"""

    @classmethod
    def files(cls):
        return {**super().files(), "gres.conf": """\
NodeName=n[1-4,7] Name=gpu Type=a100 File=@FOLDER@/gpu[0-3]
NodeName=n[5-6] Name=gpu Type=t4 File=@FOLDER@/gpu[0-3]
NodeName=n[2,8] Name=nic Count=1
"""}

    def setUp(self):
        super().setUp()
        self.scontrol("update", "PartitionName=gpu", "Nodes=n[1-7]")

    def offer(self, options):
        """The job's id, or else what sbatch says."""
        done = self.slurm.run("sbatch", "--parsable", *shlex.split(options), "--wrap", SCRIPT,
                              user=ANN, check=False, cwd=self.folder)
        return done.stderr if done.returncode else int(done.stdout)

    def queue(self):
        """Each job's rows, of which an array has several."""
        fields = ["ArrayJobID", "JobID", "State", "Reason", "NodeList", "NumNodes", "tres-alloc",
                  "TimeLimit", "Comment", "Requeue", "Licenses", "Partition"]
        listing = self.slurm_command("squeue", "--noheader", "--array", "--states=all",
                                     f"--Format={':;,'.join(fields)}:")
        jobs = {}
        for line in listing.splitlines():
            row = dict(zip(fields, line.split(";")))
            jobs.setdefault(int(row["ArrayJobID"]), []).append(row)
        return jobs

    def outcome(self, options, row):
        if row["State"] not in ENDED:
            return row["State"]
        given = dict(each.split("=") for each in row["tres-alloc"].split(","))
        found = {key: row[key] for key in ("State", "TimeLimit", "Comment", "Requeue", "Licenses")}
        found |= {key: given.get(key) for key in ("cpu", "mem", "gres/gpu")}
        # The backfill scheduler writes a year in place of no limit.
        found["TimeLimit"] = found["TimeLimit"].replace("365-00:00:00", "UNLIMITED")
        found["tasks"] = len((self.folder / f"tasks.{row['JobID']}").read_text().split())
        if "-N" in options or options in ALONE:
            found["nodes"] = row["NumNodes"]
        if "--time-min" in options:
            found["TimeLimit"] = found["TimeLimit"] in ("2:00", "3:00", "4:00", "5:00")
        if "--prefer" in options:
            found["preferred"] = row["NodeList"] in ("n5", "n6")
        if "cpu,gpu" in options:
            found["partition"] = row["Partition"]
        return found

    def submit_all(self, cases, is_settled):
        offered = {options: self.offer(options) for options in cases}
        jobs = {options: job for options, job in offered.items() if isinstance(job, int)}
        unsettled = {}

        def all_settled():
            queue = self.queue()
            unsettled.clear()
            unsettled.update({options: queue[job] for options, job in jobs.items()
                              if not all(is_settled(options, row) for row in queue[job])})
            return not unsettled and queue
        try:
            queue = slowly_until(all_settled, "the jobs to settle")
        except AssertionError:
            self.fail(f"{unsettled}\n{self.log.read_text() if self.daemon else ''}")
        return offered | {options: [self.outcome(options, row) for row in queue[job]]
                          for options, job in jobs.items()}

    def compare(self, batches):
        def settled_in_slurm(options, row):
            soon = re.match(FOR_NOW, row["Reason"]) or "--begin=now+3" in options
            return row["State"] in ENDED or (row["State"] == "PENDING" and not soon)

        def settled_in_mete(options, row):
            return row["State"] in ENDED or plain[options] == ["PENDING"]
        plain, under_mete = {}, {}
        for cases in batches:
            plain |= self.submit_all(cases, settled_in_slurm)
        self.slurm.wait_for(self.slurm.cancel_jobs, "the jobs to end")
        self.take_control()
        for cases in batches:
            under_mete |= self.submit_all(cases, settled_in_mete)
        differences = [f"{options}\n  plain: {plain[options]}\n  mete:  {under_mete[options]}"
                       for options in plain if plain[options] != under_mete[options]]
        self.assertEqual(len(differences), 0, "\n".join([*differences, self.log.read_text()]))
        self.assertNotRegex(self.log.read_text(), "scontrol|BadConstraints|have changed")
        return plain

    def test_sbatch_options_on_a_busy_cluster(self):
        self.scontrol("create", "reservation", "ReservationName=kept", "StartTime=now",
                      "Duration=60", "Nodes=n7", f"Users={ANN}")
        cases = TOGETHER.strip().splitlines()
        # Slurm 26.05 accepts this, and then runs it with fewer GPUs or never.
        if self.slurm.release < (24, 11):
            cases.append("--gpus=8 -n1")
        plain = self.compare([cases])
        kinds = [found if isinstance(found, str) else str(found[0]) for found in plain.values()]
        for kind, least in [("COMPLETED", 45), ("PENDING", 3), ("error", 12)]:
            self.assertGreaterEqual(sum(kind in each for each in kinds), least, plain)

    def test_sbatch_options_that_take_what_an_idle_cluster_offers(self):
        plain = self.compare([[options] for options in ALONE.strip().splitlines()])
        self.assertTrue(plain["--prefer=fast --gpus=1"][0]["preferred"])
        self.assertEqual(plain[ALONE.split("\n")[1]][0]["nodes"], "4")

    def test_srun_options(self):
        def outcomes():
            found = {}
            for options in SRUNS:
                self.slurm.await_idle()
                if self.daemon:
                    self.await_surveys()
                done = subprocess.run(
                    ["srun", "--quiet", *options.split(), "printenv", "SLURM_JOB_NUM_NODES"],
                    cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                    timeout=PATIENCE, **as_user(ANN))
                found[options] = (done.returncode, done.stdout, done.returncode and done.stderr)
            return found
        plain = outcomes()
        self.take_control()
        self.assertEqual(outcomes(), plain)
        self.assertEqual([status for status, _, _ in plain.values()], [0, 0, 1, 0, 0])
