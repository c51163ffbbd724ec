"""Plain sbatch and srun on a real Slurm, with mete deciding."""
import csv
import io
import json
import re
import subprocess

from live_harness import ANN, BOB, PATIENCE, as_user
from prometheus_harness import Prometheus, needs_prometheus
from slurm_harness import NODE, SPARE, ControlTest, blocked, checkpointing, slowly_until


def gpus_in(placement):
    """The nodes and indexes in "n1:0-1,3 n2:2"."""
    return {(node, index) for node, spans in (part.split(":") for part in placement.split())
            for ends in (span.split("-") for span in spans.split(","))
            for index in range(int(ends[0]), int(ends[-1]) + 1)}


class JobsTest(ControlTest):
    nodes, rack = 9, 3
    # Only the backfill scheduler starts a heterogeneous job.
    settings = ("PartitionName=cpu Nodes=n[1-2]\n"
                "SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=3")

    def take_control(self, *options, **more):
        super().take_control("--partitions", "gpu", *options, **more)

    def outcomes(self, job):
        return [run["outcome"] for run in self.job(job)["runs"]]

    def gpus_of(self, job):
        record = self.scontrol("--details", "show", "job", job)
        allotments = re.findall(r" Nodes=(\S+) .*IDX:([\d,-]+)", record)
        return gpus_in(" ".join(f"{node}:{spans}" for hosts, spans in allotments
                                for node in self.scontrol("show", "hostnames", hosts).split()))

    def accounting(self):
        """What sacct finds by time, as text and as rows."""
        log = self.slurm_command(
            "sacct", "--allusers", "--allocations", "--duplicates", "--parsable2",
            "--starttime=now-1days",
            "--format=JobID,User,Account,Submit,Start,End,Timelimit,State,AllocTRES")
        return log, list(csv.DictReader(io.StringIO(log), delimiter="|"))

    def test_budgets_divide_the_cluster_whatever_the_order_of_arrival(self):
        self.scontrol("update", "NodeName=n[1-9]", "State=DRAIN", "Reason=wait")
        self.take_control()
        late = [self.sbatch(blocked(), NODE, user=BOB) for _ in range(6)]
        early = [self.sbatch(blocked(), NODE, user=ANN) for _ in range(6)]
        self.await_surveys()
        self.scontrol("update", "NodeName=n[1-6]", "State=RESUME")
        for job in early[:4] + late[:2]:
            self.await_runs(job)
        slowly_until(lambda: self.field(late[2], "admin_comment").startswith(
            "mete: it waits because"))
        self.assertEqual([self.field(job, "State") for job in early[4:] + late[2:]],
                         ["PENDING"] * 6)
        accounts = self.get("/v1/shares")["accounts"]
        running = {each["path"]: each["running_gpus"] for each in accounts}
        self.assertEqual((running["vision"], running["speech"]), (16, 8))
        self.assertIn("use `scancel", self.mete("cancel", late[2], status=1).stderr)

    def test_a_preempted_job_checkpoints_and_resumes_and_its_dependent_waits(self):
        self.keep_only(1)
        self.take_control()
        victim = self.sbatch(checkpointing(), NODE, SPARE, "--no-requeue", user=BOB)
        after = self.sbatch("true", f"--dependency=afterok:{victim}", user=BOB)
        # Slurm itself would judge these two in the moment between the exit and the requeue.
        foreign = [self.sbatch("test -e go", f"--dependency={kind}:{victim}", "--partition=cpu")
                   for kind in ("afterok", "afternotok")]
        self.await_runs(victim)
        owner = self.sbatch(blocked("own"), NODE)
        self.await_runs(owner, name="own")
        for job, kind in zip(foreign, ("afterok", "afternotok")):
            self.await_field(job, "Dependency", f"{kind}:{victim}(unfulfilled)")
        self.assertEqual((self.folder / f"saved.{victim}").read_text(), "saved\n")
        self.await_field(victim, "ReqNodes", "")
        self.await_job(after, reason="dependency")
        self.write("own", "")
        self.await_runs(victim, 2)
        self.write("go", "")
        self.await_job(after, state="completed")
        self.await_state(foreign[0], "COMPLETED")
        self.assertEqual(self.outcomes(victim), ["preempted", "completed"])
        # Slurm 26.05 leaves the record of a run that has exited as it is.
        first = "REQUEUED" if self.slurm.release < (25, 5) else "COMPLETED"
        slowly_until(lambda: [row["State"] for row in self.accounting()[1]
                              if row["JobID"] == str(victim)] == [first, "COMPLETED"],
                     "sacct to list both runs")
        self.assertGreater(self.audit()["decisions"], 4)

    def test_srun_waits_its_turn_and_is_ended_rather_than_requeued(self):
        self.keep_only(1)
        self.take_control(terms="contract: {grace: 1s}")
        script = f"trap '' USR1; echo $SLURM_JOB_ID; {blocked()}"
        with subprocess.Popen(["srun", NODE, SPARE, "sh", "-c", script], cwd=self.folder,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL, **as_user(BOB)) as srun:
            try:
                job = int(srun.stdout.readline())
                self.assertFalse(self.await_job(job, state="running")["resumable"])
                self.await_state(self.sbatch("true", NODE), "COMPLETED")
                self.assertNotEqual(srun.wait(PATIENCE), 0)
            finally:
                srun.kill()
        self.await_job(job, state="preempted", restarts=0)

    def test_a_segmented_job_runs_on_exactly_the_planned_nodes(self):
        self.take_control()
        self.await_runs(self.sbatch(blocked(), NODE, "--nodelist=n5"))
        native = ["--segment=2"] if self.slurm.has_blocks else []
        job = self.sbatch(blocked(), "--nodes=6", NODE, "--comment=mete: segment=2", "--exclude=n1",
                          *native)
        self.await_runs(job)
        nodes = self.nodes_of(job)
        self.assertEqual(nodes[:4], ["n2", "n3", "n4", "n6"])
        self.assertLess(set(nodes[4:]), {"n7", "n8", "n9"})
        self.await_surveys()
        self.assertEqual(self.job(job)["runs"][0]["placement"],
                         " ".join(f"{name}:0-3" for name in nodes))
        self.assertNotIn("could not be started", self.log.read_text())

    def test_an_elastic_job_restarts_narrower_for_another_and_then_wider(self):
        self.keep_only(3)
        self.take_control()
        job = self.sbatch(checkpointing(), "--nodes=1-3", NODE, "--ntasks-per-node=2",
                          "--comment=mete: elastic signal=USR1", user=BOB)
        self.assertEqual(self.await_runs(job), ["n[1-3]"])
        self.await_runs(self.sbatch(blocked("own"), "--nodes=2", NODE), name="own")
        self.assertRegex(self.await_runs(job, 2)[1], r"^n\d$")
        self.write("own", "")
        self.assertEqual(self.await_runs(job, 3)[2], "n[1-3]")
        self.assertEqual(self.field(job, "NumTasks"), "6")
        self.assertEqual(self.outcomes(job), ["resized", "resized", None])

    def test_an_array_keeps_to_its_throttle_and_a_dependent_follows_it(self):
        self.take_control()
        array = self.sbatch(f"touch task.$SLURM_ARRAY_TASK_ID; {blocked()}", "--gpus=1",
                            "--array=0-2,7%2")
        after = self.sbatch("cat task.[0127]", f"--dependency=afterok:{array}")
        never = self.sbatch("true", f"--dependency=afternotok:{array}_0")
        self.await_job(f"{array}_1", state="running")
        self.await_job(f"{array}_7", reason="throttle")
        self.await_field(f"{array}_7", "admin_comment",
                         "mete: it waits because its array runs only so many tasks at once")
        self.assertIn(f"{array}_7", self.mete("queue").stdout)
        self.assertIn("its array runs", self.why(array))
        self.await_job(never, reason="dependency")
        self.write("go", "")
        self.await_job(after, state="completed")
        self.await_surveys()
        self.assertEqual(self.job(never)["reason"], "dependency")

    def test_drains_and_a_failed_node(self):
        self.keep_only(1)
        self.take_control()
        job = self.sbatch(checkpointing(), NODE, SPARE)
        self.await_runs(job)
        self.scontrol("update", "NodeName=n1", "State=DRAIN", "Reason=evict: bad fan")
        self.await_job(job, reason="drained", restarts=1)
        self.assertEqual([(each["state"], each["reason"]) for each in self.get("/v1/nodes")[:2]],
                         [("evicting", "evict: bad fan"), ("drained", "spare")])
        self.scontrol("update", "NodeName=n2", "State=RESUME")
        self.await_runs(job, 2)
        self.await_job(job, state="running")
        self.scontrol("update", "NodeName=n2", "State=DRAIN", "Reason=stays out")
        self.scontrol("update", "NodeName=n3", "State=RESUME")
        self.scontrol("update", "NodeName=n2", "State=DOWN", "Reason=dead")
        self.assertEqual(self.await_runs(job, 3), ["n1", "n2", "n3"])
        self.await_job(job, state="running")
        self.assertEqual(self.outcomes(job), ["preempted", "lost", None])

    def test_an_owner_may_change_a_running_job_and_requeue_it_held(self):
        self.take_control()
        job = self.sbatch(blocked(), "--gpus=1", "--comment=mete: min-runtime=1h")
        self.await_runs(job)
        self.await_surveys()
        self.ask("update", f"JobId={job}", "Comment=mete: min-runtime=2h")
        self.await_surveys()
        self.assertEqual(self.job(job)["min_runtime"], 3600)
        self.ask("requeuehold", job)
        self.await_field(job, "admin_comment", "mete: it waits because its owner holds it; "
                                               "`scontrol release` lets it run")
        self.await_field(job, "Reason", "JobHeldUser")
        self.ask("release", job)
        self.await_job(job, state="running", restarts=1, min_runtime=7200)

    def test_a_waiting_job_keeps_its_place_when_its_owner_changes_it(self):
        self.scontrol("update", "NodeName=n[1-9]", "State=DRAIN", "Reason=wait")
        self.take_control()
        first, second = (self.sbatch(blocked(), NODE, "--time=20") for _ in range(2))
        self.await_surveys()
        self.ask("update", f"JobId={first}", "TimeLimit=10")
        self.await_job(first, time_limit=600)
        self.scontrol("update", "NodeName=n1", "State=RESUME")
        self.await_runs(first)
        self.assertEqual(self.field(second, "State"), "PENDING")

    def test_a_service_has_replicas_that_outlast_the_daemon(self):
        self.keep_only(1)
        self.take_control(terms=f"""services:
  - {{name: chat, demand: 2, replica_gpus: 2, user: {BOB}, folder: {self.folder},
     command: 'echo $(id -un) $CUDA_VISIBLE_DEVICES >>up.$METE_PORT; exec sleep 600',
     ready_command: 'test -e up.$METE_PORT'}}""")

        def endpoints():
            return self.get("/v1/services/chat")["endpoints"]
        [endpoint] = slowly_until(endpoints)
        self.restart()
        slowly_until(endpoints)
        job = self.sbatch("true", NODE)
        self.await_surveys(3)
        self.assertEqual((endpoints(), self.job(job)["state"]), ([endpoint], "pending"))
        self.assertEqual((self.folder / endpoint.replace("n1:", "up.")).read_text(), f"{BOB} 0,1\n")
        self.mete("service", "chat", "--demand=0", "--for=inf")
        self.await_job(job, state="completed")
        self.assertEqual(self.slurm_command("squeue", "--noheader"), "")

    @needs_prometheus
    def test_a_service_follows_prometheus_and_a_frozen_replica_is_replaced(self):
        def chat(**wanted):
            document = self.get("/v1/services/chat")
            return wanted.items() <= document.items() and document
        self.keep_only(1)
        prometheus = Prometheus(self)
        prometheus.rate = 3
        prometheus.start()
        service = {"name": "chat", "user": BOB, "folder": str(self.folder), "replica_gpus": 2,
                   **prometheus.service()}
        self.take_control(terms=f"contract: {{grace: 1}}\nservices: [{json.dumps(service)}]")
        batch = self.sbatch(checkpointing(), "--gpus=2", SPARE)
        frozen, = slowly_until(lambda: chat(ready_gpus=2))["replicas"]
        self.await_runs(batch)
        subprocess.run(["touch", self.folder / f"{frozen['port']}.freeze"], check=True,
                       **as_user(BOB))
        self.assertIn("failed its ready_command", slowly_until(lambda: chat()["last_failure"]))

        prometheus.rate = 18
        busy = slowly_until(lambda: chat(ready_gpus=4, demand_gpus=4))
        self.assertNotIn(frozen["run"], [each["run"] for each in busy["replicas"]])
        # It may have resumed on the frozen replica's GPUs, and been stopped again.
        self.assertEqual(set(self.outcomes(batch)), {"preempted"})

    def test_a_reservation_admits_only_what_ends_before_it(self):
        self.keep_only(1)
        self.take_control()
        self.scontrol("create", "reservation", "ReservationName=repair", "StartTime=now+3600",
                      "Duration=60", "Nodes=n1", "Users=root", "Flags=MAINT")
        long = self.sbatch("true", "--gpus=1", "--time=120")
        self.await_job(self.sbatch("true", "--gpus=1", "--time=10"), state="completed")
        self.assertEqual(self.job(long)["runs"], [])
        self.assertNotIn("could not be started", self.log.read_text())
        self.scontrol("delete", "ReservationName=repair")
        self.await_job(long, state="completed")

    def test_nobody_is_evicted_for_a_job_that_its_qos_would_refuse(self):
        self.keep_only(2)
        self.slurm.sacctmgr("add", "qos", "small", "set", "MaxTRESPerUser=gres/gpu=4")
        self.slurm.sacctmgr("modify", "user", ANN, "set", "qos+=small")
        self.take_control()
        spare = self.sbatch(checkpointing(), NODE, SPARE, user=BOB)
        self.await_runs(spare)
        first = self.sbatch(blocked("first"), NODE, "--qos=small")
        second = self.sbatch("true", NODE, "--qos=small")
        self.await_runs(first, name="first")
        self.await_field(second, "admin_comment", "mete: it waits because Slurm limits the QOS "
                                                  "small to 4 GPUs for each user")
        self.write("first", "")
        self.await_job(second, state="completed")
        self.assertEqual(self.outcomes(spare), [None])

    def test_jobs_without_gpus_take_cpus_and_memory_whoever_starts_them(self):
        self.keep_only(2)
        self.take_control()
        foreign = self.sbatch(blocked(), "--partition=cpu", "--nodelist=n1", "--cpus-per-task=8")
        self.await_runs(foreign)
        self.assertEqual(self.field(foreign, "admin_comment"), "(null)")
        hungry = self.sbatch(blocked("own"), "--mem=7950")
        self.assertEqual(self.await_runs(hungry, name="own"), ["n2"])
        job = self.sbatch("echo $SLURM_JOB_NODELIST >where", "--gpus=1")
        self.await_job(job, reason="busy")
        self.write("own", "")
        self.await_job(job, state="completed")
        self.assertEqual((self.folder / "where").read_text(), "n2\n")
        self.assertNotIn("could not be started", self.log.read_text())

    def test_mete_follows_when_slurm_splits_gpus_its_own_way(self):
        self.keep_only(2)
        self.scontrol("update", "PartitionName=gpu", "State=DOWN")
        self.addCleanup(self.scontrol, "update", "PartitionName=gpu", "State=UP")
        self.take_control()
        # mete plans 3 + 3 and a GPU on each node. Slurm gives 4 + 2, so one plan must change.
        wide = self.sbatch(blocked(), "--gpus=6", "--nodes=2", "--comment=mete: priority=10")
        small = [self.sbatch(blocked(), "--gpus=1") for _ in range(2)]
        self.await_job(small[1], reason="partition")
        self.scontrol("update", "PartitionName=gpu", "State=UP")
        # The split depends on the order in which Slurm takes the three jobs.
        for job in (wide, *small):
            self.await_runs(job)
        self.await_surveys()
        for job in (wide, *small):
            self.assertEqual(gpus_in(self.job(job)["runs"][-1]["placement"]), self.gpus_of(job))

    def test_a_job_with_a_begin_time_is_in_the_plan_and_then_runs(self):
        self.take_control()
        later = self.sbatch("true", "--gpus=1", "--time=10", "--begin=now+3600")
        self.await_job(later, reason="begin")
        self.await_surveys()
        plan = self.get("/v1/plan")
        start, = (run["from"] for run in plan["jobs"] if run["id"] == int(later))
        self.assertAlmostEqual(start - plan["from"], 3600, delta=600)
        self.scontrol("update", f"JobId={later}", "StartTime=now")
        self.await_state(later, "COMPLETED")

    def test_a_user_cannot_release_a_job_past_mete_but_has_a_hold_of_their_own(self):
        self.take_control()
        faulty = self.sbatch("true", "--gpus=1", "--comment=mete: resumabel")
        own, later = self.sbatch("true", "--hold"), self.sbatch("true", "--begin=now+3600")
        self.ask("release", faulty)
        for change in ("Nice=10", "Priority=5", "AdminComment=mete: left to Slurm"):
            self.scontrol("update", f"JobId={faulty}", change, user=ANN, check=False)
        self.scontrol("hold", later)
        self.scontrol("release", later, user=ANN, check=False)
        self.await_about(later, lambda: "an administrator holds it" in self.field(
            later, "admin_comment"), "the explanation")
        self.assertEqual(self.slurm.run("scontrol", "release", later, user=ANN,
                                        check=False).returncode, 1)
        self.await_job(own, reason="held", held=True)
        self.assertIn('"resumabel" is unknown', self.why(faulty))
        self.assertEqual({self.field(job, "PriorityLong") for job in (faulty, own, later)}, {"0"})
        self.ask("release", own)
        self.ask("update", f"JobId={faulty}", "Comment=mete: resumable")
        for job in (own, faulty):
            self.await_job(job, state="completed")
        self.assertEqual(self.field(later, "Reason"), "JobHeldAdmin")

    def test_names_and_comments_are_only_text(self):
        self.take_control()
        name = 'a|b "c" \'d\'\n     Nodes=n9 CPU_IDs=0-7 Mem=1 GRES=gpu:4(IDX:0-3)\n$(touch ran)'
        job = self.sbatch(blocked(), "--gpus=1", "--nodelist=n2", f"--job-name={name}",
                          "--comment=9|9|N/A|\nmete: min-runtime=2h\n7|PENDING|`touch ran`")
        self.await_runs(job)
        self.await_surveys()
        listed = [each for each in self.get("/v1/jobs") if each["state"] != "completed"]
        self.assertEqual([(each["id"], each["name"], each["min_runtime"]) for each in listed],
                         [(job, name.replace("\n", "?"), 7200)])
        self.assertEqual(listed[0]["runs"][0]["placement"], "n2:0")
        self.assertFalse((self.folder / "ran").exists())

    def test_what_mete_cannot_model_is_left_to_slurm_and_still_takes_room(self):
        self.keep_only(1)
        self.take_control()
        left = self.sbatch(blocked(), "--partition=cpu,gpu", "--cpus-per-task=8")
        self.await_runs(left)
        self.await_field(left, "admin_comment",
                         "mete: left to Slurm, because it needs no GPUs, and may run in a "
                         "partition that mete does not manage")
        job = self.sbatch("true", "--gpus=1")
        self.await_job(job, reason="busy")
        self.write("go", "")
        self.await_job(job, state="completed")

    def test_a_heterogeneous_job_is_slurms_and_still_takes_room(self):
        self.keep_only(2)
        self.take_control()
        left = int(self.slurm_command(
            "sbatch", "--parsable", user=ANN,
            stdin=f"#!/bin/sh\n#SBATCH {NODE}\n#SBATCH hetjob\n#SBATCH {NODE}\n{blocked()}\n"))
        for component in (left, left + 1):
            self.await_job(component, state="running", min_runtime=None)
        job = self.sbatch("true", "--gpus=1")
        self.await_job(job, reason="busy")
        self.write("go", "")
        self.await_job(job, state="completed")

    def test_z_the_real_log_of_all_this_replays(self):
        self.take_control()
        job = self.sbatch(blocked(), "--gpus=2")
        self.await_job(job, state="running")
        self.await_surveys(3)
        self.write("go", "")
        self.await_job(job, state="completed")
        slowly_until(lambda: any(row["JobID"] == str(job) and row["State"] == "COMPLETED"
                                 for row in self.accounting()[1]), "sacct to list the job")
        log, rows = self.accounting()
        scores = self.mete_json("replay", "-", "--cluster", self.folder / "cluster.yaml", stdin=log)
        ran = {row["JobID"] for row in rows
               if "gres/gpu" in row["AllocTRES"] and row["Start"] != row["End"]}
        self.assertGreaterEqual(scores["input"]["jobs"], len(ran))
        self.assertGreater(scores["policies"]["mete"]["occupancy"], 0)
