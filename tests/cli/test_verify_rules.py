"""Each of the verifier's rules, with a schedule that breaks only it and one that just keeps it."""
from harness import MeteTest

PLAIN = "nodes: [{names: 'n[1-3]', gpus: 4}]\n"
RICH = "nodes: [{names: 'n[1-3]', gpus: 4, cpus: 10, memory: 1000}]\n"
MIXED = """nodes:
  - {names: n1, gpus: {big: 2, small: 2}, features: [fast]}
  - {names: n2, gpus: 4, type: big}
  - {names: n3, gpus: 4, type: small}
partitions: {all: {nodes: 'n[1-3]'}, front: {nodes: n1}}
"""
TERMS = PLAIN + """contract:
  {default_min_runtime: 100, default_resumable: true, grace: 10, restart_cost: 5}
"""
CAPPED = PLAIN + """accounts:
  lab: {share: 1, max_gpus: 6, max_gpus_per_user: 4, accounts: {x: {share: 1}, y: {share: 1}}}
"""


def outage(kind, more=", for: 500", nodes="n1", at=50):
    return TERMS + f"outages: [{{nodes: '{nodes}', at: {at}, kind: {kind}{more}}}]\n"


class RuleTest(MeteTest):
    def given(self, cluster, columns, *jobs):
        """Jobs are named a, b and so on, and submitted at 0."""
        self.write("cluster.yaml", cluster)
        rows = [f"{name},0,{job}" for name, job in zip("abcdef", jobs)]
        self.write("jobs.csv", "\n".join([f"id,submit,{columns}", *rows, ""]))

    def verify(self, rows, status):
        self.write("schedule.csv", "\n".join(["job,start,end,gpus,placement,outcome", *rows, ""]))
        return self.mete_json("verify", "--cluster", "cluster.yaml", "jobs.csv", "schedule.csv",
                              status=status)

    def clean(self, *rows, never_fit=0):
        result = self.verify(rows, 0)
        self.assertEqual((result["faults"], result["never_fit"]), ([], never_fit))

    def broken(self, fault, *rows):
        result = self.verify(rows, 1)
        self.assertEqual(result["fault_count"], 1, result["faults"])
        self.assertIn(fault, result["faults"][0])


class Placement(RuleTest):
    def test_a_gpu_serves_one_run_at_a_time(self):
        self.given(PLAIN, "duration,gpus", "10,2", "10,2")
        first = "a,0,10,2,n1:0-1,completed"
        self.clean("b,10,20,2,n1:1-2,completed", first)
        self.clean(first, "b,0,10,2,n1:2-3,completed")
        self.broken("job b at 9: it takes a GPU of n1 that job a holds until 10",
                    "b,9,19,2,n1:1-2,completed", first)

    def test_the_placement_names_the_rows_gpus(self):
        self.given(PLAIN, "duration,gpus", "10,2")
        self.broken("no GPU n1:4", "a,0,10,2,n1:3-4,completed")
        self.broken("n1:1 twice", "a,0,10,2,n1:1 n1:1,completed")
        self.broken("names 3 of the cluster's GPUs, not 2", "a,0,10,2,n1:0-2,completed")
        self.broken("names 0 of", "a,0,10,2,,completed")
        self.broken("no GPU there", "a,0,10,2,n1:cpus=2,completed")

    def test_a_job_gets_a_count_in_its_range(self):
        self.given(PLAIN, "duration,gpus,elastic", "12,2-3,yes")
        self.clean("a,0,12,2,n1:0-1,completed")
        self.clean("a,0,8,3,n1:0-2,completed")
        self.broken("needs 2 GPUs", "a,0,12,1,n1:0,completed")
        self.broken("can use only 3", "a,0,6,4,n1:0-3,completed")
        self.given(PLAIN, "duration,gpus", "12,2-4")
        self.clean("a,0,6,4,n1:0-3,completed")
        self.broken("power of two", "a,0,8,3,n1:0-2,completed")

    def test_a_wider_job_works_by_its_own_curve(self):
        for curve, end in (("amdahl:0.5", 63), ("power:0.5", 50), ("", 25)):
            self.given(PLAIN, "duration,gpus,speedup", f"100,1-4,{curve}")
            self.clean(f"a,0,{end},4,n1:0-3,completed")
            self.broken("speed-up curve", f"a,0,{end - 1},4,n1:0-3,completed")
            self.broken("speed-up curve", f"a,0,{end + 2},4,n1:0-3,completed")

    def test_an_elastic_job_grows_by_nodes_and_shrinks_in_place(self):
        self.given(PLAIN, "duration,gpus,elastic", "120,1-8,yes")
        self.clean("a,0,15,8,n1:0-3 n2:0-3,completed")
        self.broken("whole number of nodes", "a,0,20,6,n1:0-3 n2:0-1,completed")
        self.clean("a,0,10,4,n1:0-3,resized", "a,10,50,2,n1:2-3,completed")
        self.broken("did not have", "a,0,10,4,n1:0-3,resized", "a,10,50,2,n2:2-3,completed")

    def test_cpus_grow_with_the_width(self):
        self.given("nodes: [{names: n1, gpus: 4, cpus: 8}]", "duration,gpus,cpus", "12,1-4,4")
        self.clean("a,0,6,2,n1:0-1,completed")
        self.broken("16 CPUs", "a,0,3,4,n1:0-3,completed")

    def test_no_node_is_spare(self):
        self.given(PLAIN, "duration,gpus", "10,6")
        self.clean("a,0,10,6,n[1-2]:0-2,completed")
        self.broken("fewer of them", "a,0,10,6,n[1-3]:0-1,completed")

    def test_cpus_or_memory_may_need_more_nodes(self):
        for cpus, memory in (11, 1), (1, 1001):
            self.given(RICH, "duration,gpus,cpus,memory", f"10,4,{cpus},{memory}")
            self.clean("a,0,10,4,n[1-2]:0-1,completed")
            self.broken("fewer of them", "a,0,10,4,n[1-2]:0 n3:0-1,completed")

    def test_stated_nodes_are_filled_evenly(self):
        self.given(PLAIN, "duration,gpus,nodes", "10,5,3")
        self.clean("a,0,10,5,n[1-2]:0-1 n3:0,completed")
        self.broken("not spread evenly", "a,0,10,5,n[1-2]:0 n3:0-2,completed")
        self.broken("not spread evenly", "a,0,10,5,n1:0-1 n3:0-2,completed")
        self.given(PLAIN, "duration,gpus,nodes", "10,2,3")
        self.clean("a,0,10,2,n[1-2]:0,completed")

    def test_gpu_types(self):
        self.given(MIXED, "duration,gpus,gpu_type", "10,2,small")
        self.clean("a,0,10,2,n1:2-3,completed")
        self.broken("n1:1 is not of a type", "a,0,10,2,n1:1-2,completed")
        self.broken("n2", "a,0,10,2,n2:0-1,completed")
        self.given(MIXED, "duration,gpus,gpu_type", "10,2,small|big")
        self.clean("a,0,10,2,n1:1-2,completed")

    def test_partitions_and_features(self):
        for wanted in "front,", "all,fast":
            self.given(MIXED, "duration,gpus,partition,features", f"10,1,{wanted}")
            self.clean("a,0,10,1,n1:0,completed")
            self.broken("rule out n2", "a,0,10,1,n2:0,completed")

    def test_a_job_without_gpus(self):
        self.given("nodes: [{names: n1, gpus: 4, cpus: 10}, {names: n2, gpus: 4}]",
                   "duration,gpus,cpus", "10,0,6", "10,1,5")
        later = "b,10,20,1,n1:0,completed"
        self.clean("a,0,10,0,n1:cpus=6,completed", later)
        self.broken("11 CPUs in use", "a,1,11,0,n1:cpus=6,completed", later)
        self.broken("n2 states no CPUs", "a,0,10,0,n2:cpus=6,completed", later)
        self.broken("CPUs, not 6", "a,0,10,0,n1:cpus=5,completed", later)
        self.broken("holds some", "a,0,10,0,n1:0-3,completed", later)


class Limits(RuleTest):
    def test_parts_of_cpus_and_memory_round_up(self):
        wide = "a,0,10,5,n1:0-2 n2:0-1,completed"
        for first, second, fault in (("11,1", "4,1", "n1 to 11 CPUs in use, of 10"),
                                     ("1,1001", "1,400", "n1 to 1001 MiB")):
            self.given(RICH, "duration,gpus,cpus,memory", f"10,5,{first}", f"10,1,{second}")
            self.clean(wide, "b,1,11,1,n2:3,completed")
            self.clean(wide, "b,10,20,1,n1:3,completed")
            self.broken(fault, wide, "b,9,19,1,n1:3,completed")

    def test_what_a_node_does_not_state_is_not_counted(self):
        self.given(PLAIN, "duration,gpus,cpus,memory", "10,1,999,9T")
        self.clean("a,0,10,1,n1:0,completed")

    def test_caps_cover_all_accounts_below(self):
        first = "a,0,10,4,n1:0-3,completed"
        self.given(CAPPED, "duration,gpus,account,user", "10,4,x,ann", "10,3,y,bob")
        self.clean(first, "b,10,20,3,n2:0-2,completed")
        self.broken("lab to 7 GPUs, above its max_gpus", first, "b,9,19,3,n2:0-2,completed")

    def test_each_user_has_a_cap(self):
        rows = "a,0,10,4,n1:0-3,completed", "b,1,11,2,n2:0-1,completed"
        self.given(CAPPED, "duration,gpus,account,user", "10,4,x,ann", "10,2,y,bob")
        self.clean(*rows)
        self.given(CAPPED, "duration,gpus,account,user", "10,4,x,ann", "10,2,y,ann")
        self.broken('user "ann" to 6 GPUs', *rows)


class Life(RuleTest):
    def test_a_job_works_for_its_duration_after_its_submission(self):
        self.given(PLAIN, "duration,gpus", "10,1")
        self.broken("before its submission", "a,-1,9,1,n1:0,completed")
        self.broken("after 9 s of work", "a,0,9,1,n1:0,completed")
        self.broken("after 11 s of work", "a,0,11,1,n1:0,completed")
        self.broken("runs again after it completed",
                    "a,0,10,1,n1:0,completed", "a,20,20,1,n1:0,completed")
        self.assertIn("before it starts", self.verify(["a,10,0,1,n1:0,completed"], 1)["faults"][0])

    def test_the_contract(self):
        self.given(TERMS, "duration,gpus", "200,1")
        first = "a,0,110,1,n1:0,preempted"
        self.clean(first, "a,110,205,1,n1:0,completed")
        self.broken("last until 110", "a,0,109,1,n1:0,preempted", "a,200,296,1,n1:0,completed")
        self.broken("after 195 s of work", first, "a,110,200,1,n1:0,completed")
        self.broken("earlier run lasts", first, "a,109,204,1,n2:0,completed")
        self.broken("after its work is done",
                    "a,0,200,1,n1:0,preempted", "a,200,205,1,n1:0,completed")
        self.broken("never runs again", first)

    def test_with_no_contract_nothing_is_preempted(self):
        self.given(PLAIN, "duration,gpus", "200,1")
        self.broken("has no end", "a,0,199,1,n1:0,preempted")

    def test_a_job_that_cannot_resume_ends_there(self):
        self.given(TERMS, "duration,gpus,resumable", "200,1,no")
        self.clean("a,0,110,1,n1:0,preempted")
        self.broken("not resumable", "a,0,110,1,n1:0,preempted", "a,110,205,1,n1:0,completed")

    def test_a_resized_job_may_be_left_waiting_only_if_it_no_longer_fits(self):
        job = "duration,gpus,elastic,speedup", "200,9-10,yes,amdahl:0"
        row = "a,0,40,9,n1:0-3 n2:0-3 n3:0,resized"
        self.given(outage("fail", more=""), *job)
        self.clean(row, never_fit=1)
        self.given(outage("fail"), *job)
        self.broken("never goes on", row)

    def test_only_elastic_jobs_are_resized(self):
        rows = "a,0,50,1,n1:0,resized", "a,50,110,2,n1:0-1,preempted", "a,200,300,1,n1:0,completed"
        self.given(TERMS, "duration,gpus,elastic,speedup", "200,1-2,yes,amdahl:0")
        self.clean(*rows)
        self.broken("never goes on", rows[0])
        self.given(TERMS, "duration,gpus,elastic,speedup", "200,1-2,no,amdahl:0")
        self.broken("not elastic", rows[0], "a,50,205,1,n1:0,completed")
        self.broken("goes from 2 GPUs to 1", "a,0,155,2,n1:0-1,preempted",
                    "a,200,250,1,n1:0,completed")
        self.broken("as a service", "a,0,50,1,n1:0,service")

    def test_every_job_runs_unless_it_cannot_fit(self):
        cases = [
            (PLAIN, "gpus", "12", "13"),
            (PLAIN, "gpus,nodes", "8,2", "9,2"),
            (PLAIN, "gpus,nodes", "4,3", "4,4"),
            (RICH, "gpus,cpus", "2,20", "2,21"),
            (RICH, "gpus,memory", "1,1000", "1,1001"),
            (RICH, "gpus,cpus", "0,30", "0,31"),
            (MIXED, "gpus,gpu_type", "6,big", "7,big"),
            (MIXED, "gpus,gpu_type", "1,big", "1,huge"),
            (CAPPED, "gpus,account", "4,x", "5,x"),
            (outage("drain", ""), "gpus", "8", "9"),
        ]
        for cluster, columns, fits, does_not in cases:
            with self.subTest(columns=columns, job=does_not):
                self.given(cluster, "duration," + columns, "10," + fits)
                self.broken("job a: it never runs")
                self.given(cluster, "duration," + columns, "10," + does_not)
                self.clean(never_fit=1)


class Outages(RuleTest):
    def test_nothing_starts_during_an_outage(self):
        for kind in "drain", "evict", "fail":
            self.given(outage(kind), "duration,gpus", "10,1")
            self.clean("a,550,560,1,n1:0,completed")
            self.clean("a,100,110,1,n2:0,completed")
            self.broken("during an outage", "a,549,559,1,n1:0,completed")

    def test_a_drain_lets_work_finish(self):
        self.given(outage("drain"), "duration,gpus", "900,1")
        self.clean("a,0,900,1,n1:0,completed")

    def test_a_failure_ends_what_is_running(self):
        self.given(outage("fail"), "duration,gpus", "50,1")
        self.clean("a,0,50,1,n1:0,completed")
        self.clean("a,1,50,1,n1:0,node-failed", "a,50,56,1,n2:0,completed")
        self.broken("runs on after n1 failed", "a,1,51,1,n1:0,completed")
        self.broken("none of its nodes fails",
                    "a,1,50,1,n3:0,node-failed", "a,50,56,1,n2:0,completed")

    def test_a_requeued_job_may_no_longer_fit(self):
        self.given(outage("fail", ""), "duration,gpus", "100,12")
        self.clean("a,0,50,12,n[1-3]:0-3,node-failed", never_fit=1)

    def test_eviction_waits_for_protection_and_grace(self):
        for at, empty_by in (50, 110), (150, 160):
            self.given(outage("evict", at=at), "duration,gpus,resumable", "900,1,no")
            self.clean(f"a,0,{empty_by},1,n1:0,preempted")
            self.broken(f"evicted by {empty_by}", f"a,0,{empty_by + 1},1,n1:0,preempted")

    def test_protection_may_outlast_an_eviction(self):
        self.given(outage("evict", ", for: 60"), "duration,gpus", "900,1")
        self.clean("a,0,900,1,n1:0,completed")
