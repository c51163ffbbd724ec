"""The policy `slurm` in a replay: when it is shown, and where its settings come from."""
from harness import MeteTest
from test_sacct import T, dump

NODES = "NodeName=n1 CPUs=8 Gres=gpu:8\n"
JOBS = ("id,submit,duration,gpus,cpus,account,partition\n"
        "cpus,0,600,1,7,a,low\ngpus,0,600,7,1,b,low\n"
        "a,10,60,8,8,a,low\nb,20,60,8,8,b,low\nlast,30,60,8,8,a,high\n")


class SlurmPolicyTest(MeteTest):
    def replay(self, conf):
        """The jobs that waited, in the order of their starts; and what was said of the policy."""
        inputs = self.write("jobs.csv", JOBS), "--cluster", self.write("slurm.conf", NODES + conf)
        result = self.mete_json("replay", *inputs, "--policy", "slurm", "--schedule", "out.csv")
        self.mete("verify", *inputs, "out.csv")
        rows = [row.split(",") for row in (self.folder / "out.csv").read_text().splitlines()[1:]]
        return ([row[0] for row in sorted(rows, key=lambda row: int(row[1]))][2:],
                next(said for said in result["assumptions"] if said.startswith('"slurm"')))

    def test_it_is_shown_by_default_only_for_a_slurm_log(self):
        for log, shown in ((dump({}), ["recorded", "fifo", "backfill", "slurm", "mete"]),
                           (JOBS, ["fifo", "backfill", "mete"])):
            result = self.mete_json("replay", "-", "--gpus", 8, stdin=log)
            self.assertEqual(list(result["policies"]), shown)
            self.assertEqual('"slurm"' in " ".join(result["assumptions"]),
                             "slurm" in shown)

    def test_on_a_real_site_mete_pays_for_working_through_slurm(self):
        whole = dict(ReqTRES="", AllocTRES="gres/gpu=8", Partition="")
        log = self.write("log.txt", dump(dict(whole, JobID=1, Start=T, End=T + 600),
                                         dict(whole, JobID=2, Start=T + 600, End=T + 1200)))
        for conf, policy, runs in (("SlurmctldHost=head\n", "mete", [(2, 602), (604, 1204)]),
                                   ("SlurmctldHost=head\n", "slurm", [(0, 600), (600, 1200)]),
                                   ("", "mete", [(0, 600), (600, 1200)])):
            inputs = log, "--cluster", self.write("slurm.conf", NODES + conf)
            result = self.mete_json("replay", *inputs, "--policy", policy, "--schedule", "out.csv")
            self.mete("verify", *inputs, "out.csv")
            rows = (row.split(",") for row in (self.folder / "out.csv").read_text().split()[1:])
            self.assertEqual([(int(row[1]) - T, int(row[2]) - T) for row in rows], runs)
            self.assertEqual("through Slurm" in " ".join(result["assumptions"]), runs[0][0] > 0)

    def test_a_list_of_nodes_gets_assumed_settings_and_a_whole_file_slurms_defaults(self):
        self.assertRegex(self.replay("")[1],
                         r"assumed settings: the weights age 1000, fair.* is an excerpt[^.]*\.$")
        order, said = self.replay("SlurmctldHost=head\n")
        self.assertEqual(order, ["a", "b", "last"])
        self.assertIn("slurm.conf: jobs in order of submission; backfill of 500 jobs every 30s, "
                      "1d ahead.", said)

    def test_weights_billing_and_tiers_decide_the_order(self):
        low = "PriorityWeightFairshare=100\nPartitionName=low Nodes=ALL"
        high = "\nPartitionName=high Nodes=ALL"
        for conf, order in (
                (low + high, "b a last"),
                (f'{low} TRESBillingWeights="GRES/gpu=1"{high}', "a last b"),
                (f"PriorityType=priority/basic\n{low}{high}", "a b last"),
                (f"{low}{high} PriorityTier=2", "last b a"),
                (f"{low}{high} PriorityJobFactor=9", "b a last"),
                (f"PriorityWeightPartition=1000\n{low}{high} PriorityJobFactor=9", "last b a")):
            with self.subTest(conf=conf):
                self.assertEqual(self.replay(conf + "\n")[0], order.split())

    def test_settings_are_stated_with_those_that_are_not_modelled(self):
        said = self.replay("PriorityWeightFairshare = 300\nPriorityDecayHalfLife=4-0\n"
                           "PriorityWeightTRES=CPU=0,Mem=.03,GRES/gpu=7\nPreemptType=preempt/qos\n"
                           "SchedulerParameters=bf_continue,bf_window=4320,bf_interval=120,"
                           "bf_max_job_test=soon,bf_max_job_part=5\n")[1]
        self.assertIn("fair share 300, GPUs 7; a half-life of 4d; backfill of 500 jobs every 2m, "
                      "3d ahead. Not modelled: PriorityWeightTRES=Mem, PreemptType=preempt/qos, "
                      "bf_max_job_test=soon, bf_max_job_part=5.", said)
        self.assertIn("no backfill", self.replay("SchedulerType=sched/builtin\n")[1])
