"""Which job goes first where nothing can be preempted, and how long any can be made to wait."""
from replay_harness import DAY, HOUR, MINUTE, WEEK, ReplayTest, batch, job, site, stream


class ShortFirst(ReplayTest):
    """A job holds the one node for five hours while others queue."""

    def order(self, *jobs, history=(), **keys):
        plan = self.replay(site(1, protection=None, **keys),
                           [*history, job("first", DAY, 5 * HOUR, 8, "z"), *jobs])
        return [run.job for run in plan.all if run.start > DAY]

    def test_a_short_limit_goes_before_a_long_one(self):
        self.assertEqual(self.order(job("long", DAY + 1, HOUR, 8, "a", time_limit=DAY),
                                    job("short", DAY + HOUR, HOUR, 8, "b", time_limit=HOUR)),
                         ["short", "long"])

    def test_a_long_job_catches_up_by_waiting(self):
        self.assertEqual(self.order(job("long", DAY + 1, HOUR, 8, "a", time_limit=DAY),
                                    job("short", DAY + 5 * HOUR - 1, 60, 8, "b", time_limit=HOUR)),
                         ["long", "short"])

    def test_with_no_limits_each_users_last_jobs_tell_the_lengths(self):
        for quick, slow in ("ann", "bob"), ("bob", "ann"):
            history = [job("a", 0, MINUTE, 4, user=quick), job("b", 0, 9 * HOUR, 4, user=slow)]
            self.assertEqual(self.order(job(slow, DAY + 1, HOUR, 8, user=slow),
                                        job(quick, DAY + 2, HOUR, 8, user=quick), history=history),
                             [quick, slow])

    def test_jobs_of_seconds_do_not_put_a_heavy_account_before_a_new_one(self):
        history = [job("long", 0, 9 * HOUR, 4, "heavy", user="bob"),
                   *batch("tiny", 3, 0, 1, 4, "heavy", user="ann")]
        self.assertEqual(self.order(job("heavy", DAY + 1, 1, 8, "heavy", user="ann"),
                                    job("new", DAY + 1, 1, 8, "new"), history=history,
                                    accounts={"heavy": 1, "new": 1, "z": 1}), ["new", "heavy"])

    def test_priority_goes_before_length(self):
        self.assertEqual(self.order(job("short", DAY + 1, MINUTE, 8, time_limit=MINUTE),
                                    job("urgent", DAY + 2, HOUR, 8, time_limit=DAY, priority=6)),
                         ["urgent", "short"])

    def test_users_take_turns_whatever_their_lengths(self):
        order = self.order(*batch("short", 3, DAY + 1, MINUTE, 8, user="ann", time_limit=MINUTE),
                           job("long", DAY + 2, HOUR, 8, user="bob", time_limit=DAY))
        self.assertEqual(order, ["short-0", "long", "short-1", "short-2"])

    def test_a_prediction_never_stops_a_job(self):
        plan = self.replay(site(1, protection=None),
                           [*batch("quick", 3, 0, 1, 8), job("slow", MINUTE, 9 * DAY, 8),
                            job("other", HOUR, HOUR, 8, "b")])
        self.assertEqual([run.end - run.start for run in plan.runs("slow")], [9 * DAY])


class Saturation(ReplayTest):
    """Two equal accounts each ask for most of the cluster, for four weeks."""

    def part_of_long(self, short_gpus, long_gpus, protection, padding=()):
        def flood(name, length, gpus):
            return stream(name, range(0, 28 * DAY, length * gpus // 14), length, gpus, name)
        plan = self.replay(site(2, protection=protection),
                           [*flood("short", 2 * HOUR, short_gpus), *padding,
                            *flood("long", 2 * DAY, long_gpus)])
        held = {name: plan.mean_held(name, 7 * DAY, 28 * DAY) for name in ("short", "long")}
        return held["long"] / sum(held.values())

    def test_each_gets_half_whatever_the_widths(self):
        for protection in None, 8 * HOUR:
            for widths in (1, 1), (8, 1), (1, 8):
                with self.subTest(protection=protection, widths=widths):
                    self.assertAlmostEqual(self.part_of_long(*widths, protection), 0.5, delta=0.08)

    def test_an_account_with_wide_jobs_wins_back_the_nodes_that_it_lost(self):
        plan = self.replay(site(4, protection=None),
                           [*stream("wide", range(0, 28 * DAY, HOUR // 2), 2 * HOUR, 8, "wide"),
                            *batch("narrow", 24, 0, 2 * DAY, 1, "narrow"),
                            *stream("narrow-more", range(1, 28 * DAY, HOUR), 2 * DAY, 1, "narrow")])
        self.assertAlmostEqual(plan.mean_held("wide", 2 * WEEK, 4 * WEEK), 16, delta=2)

    def test_padding_a_history_with_short_jobs_gains_less_than_one_job(self):
        padding = stream("pad", range(0, 28 * DAY, HOUR), 1, 1, "long")
        self.assertLess(self.part_of_long(1, 1, None, padding), 9 / 16)


class Reservations(ReplayTest):
    POOLS = {"nodes": [{"names": "a[1-2]", "gpus": 8}, {"names": "b[1-2]", "gpus": 8}],
             "partitions": {"one": {"nodes": "a[1-2]"}, "two": {"nodes": "b[1-2]"}}}

    def test_jobs_that_wait_for_other_nodes_cost_a_job_nothing(self):
        def limited(name, submit, length, gpus, account, pool):
            return job(name, submit, length, gpus, account, partition=pool, time_limit=length)
        jobs = [limited("filler", 0, 10 * DAY, 16, "f", "one"),
                *[limited(f"small-{i}", i * HOUR, 2 * HOUR, 1, "s", "two") for i in range(200)],
                limited("wide", 5 * HOUR + 1, HOUR, 16, "w", "two")]
        others = [limited(name, 1, HOUR, 16, name, "one") for name in "xy"]
        alone = self.replay(self.POOLS, jobs).start("wide")
        self.assertEqual(alone, 7 * HOUR)
        self.assertEqual(self.replay(self.POOLS, jobs + others).start("wide"), alone)

    def wait_of_wide(self, **keys):
        small = stream("small", range(0, 20 * DAY, HOUR), 3 * HOUR, 1, "s")
        plan = self.replay(site(2, protection=None, **keys), [*small, job("wide", DAY, HOUR, 16)])
        return plan.start("wide") - DAY

    def test_nodes_are_emptied_for_a_wide_job_only_once_it_has_waited_long(self):
        self.assertTrue(12 * HOUR < self.wait_of_wide() < 2 * DAY)

    def test_nodes_are_not_kept_idle_for_weeks_behind_one_long_run(self):
        pins = [job(f"pin-{i}", i, 30 * DAY, 5, "p") for i in range(4)]
        small = stream("small", range(10, 20 * DAY, HOUR), 12 * HOUR, 1, "s")
        plan = self.replay(site(4, protection=None), [*pins, *small, job("wide", HOUR, HOUR, 16)])
        self.assertGreater(plan.mean_held("small", 4 * DAY, 14 * DAY), 10)
        self.assertLess(plan.start("wide"), 31 * DAY)

    def test_a_careless_limit_does_not_switch_the_rule_off(self):
        careless = [job(name, 1, MINUTE, 8, name, time_limit=365 * DAY) for name in "ab"]
        small = stream("small", range(10 * DAY, 40 * DAY, HOUR), 4 * HOUR, 1, "s")
        plan = self.replay(site(1, protection=None),
                           [job("first", 0, DAY, 8, "z", time_limit=DAY), *careless, *small,
                            job("wide", 11 * DAY, HOUR, 8, "w")])
        self.assertLess(plan.start("wide"), 13 * DAY)

    def test_age_does_not_replace_priority_under_a_cap(self):
        jobs = [*batch("low", 20, 0, 6 * HOUR, 8, time_limit=6 * HOUR, priority=1),
                *stream("high", range(0, 10 * DAY, 5 * HOUR), 6 * HOUR, 8, time_limit=6 * HOUR,
                        priority=9)]
        for nodes, cap in (1, 1000), (4, 8):
            cluster = site(nodes, protection=None, accounts={"a": {"max_gpus": cap}})
            plan = self.replay(cluster, jobs)
            low = [run for run in plan.all if run.job.startswith("low") and run.start < 10 * DAY]
            self.assertTrue(0 < len(low) <= 8, low)

    def test_a_sites_own_overdue_stands(self):
        for overdue in HOUR, 9 * DAY:
            wait = self.wait_of_wide(fair_share={"overdue": overdue})
            self.assertTrue(overdue <= wait <= overdue + 3 * HOUR, wait)


class OwedAccounts(ReplayTest):
    """A heavy account keeps eight nodes full, and has a long queue of wide jobs too."""

    def wait_of_light(self, *jobs, **keys):
        heavy = [*stream("small", range(0, 9 * DAY, 10 * MINUTE), 12 * HOUR, 1, "heavy"),
                 *stream("wide", range(0, 9 * DAY, 2 * HOUR), 6 * HOUR, 32, "heavy",
                         time_limit=DAY)]
        plan = self.replay(site(8, protection=8 * HOUR, **keys), [*heavy, *jobs])
        return [plan.start(each["id"]) - each["submit"] for each in jobs]

    def test_a_wide_job_waits_for_little_more_than_the_protection(self):
        for submit in 3 * DAY, 4 * DAY + 5 * HOUR, 6 * DAY + 17 * HOUR:
            (wait,) = self.wait_of_light(job("light", submit, HOUR, 24, "light"))
            self.assertLess(wait, 9 * HOUR)

    def test_several_accounts_have_nodes_reserved_at_once(self):
        waits = self.wait_of_light(*[job(name, 3 * DAY, DAY, 16, name) for name in "ab"])
        self.assertLess(max(waits), 9 * HOUR)

    def test_a_job_that_its_own_account_keeps_out_is_overdue_on_a_large_cluster_too(self):
        gpus = 28800
        heavy = stream("heavy", range(0, 9 * DAY, HOUR), 4 * HOUR, gpus // 8, "heavy")
        plan = self.replay(site(gpus // 8, protection=8 * HOUR),
                           [job("own", 0, 60 * DAY, 1, "light"),
                            job("wide", DAY, HOUR, gpus, "light"), *heavy])
        self.assertLess(plan.start("wide"), 3 * DAY)

    def test_a_heavy_accounts_overdue_jobs_leave_the_other_its_share(self):
        jobs = [each for user in "abcdef" for each in
                stream(user, range(0, 21 * DAY, 6 * HOUR), 8 * HOUR, 32, "heavy", user=user,
                       time_limit=DAY)]
        light = stream("light", range(0, 21 * DAY, 3 * HOUR), 9 * HOUR, 16, "light")
        plan = self.replay(site(8, protection=8 * HOUR), [*jobs, *light])
        self.assertGreater(plan.mean_held("light", WEEK, 3 * WEEK), 30)


class Nodes(ReplayTest):
    def test_a_job_that_takes_any_gpu_takes_the_lowest_weight(self):
        for weights in (10, 900), (None, None):
            groups = [{"names": "h1", "gpus": 4, "type": "h100"},
                      {"names": "t[1-4]", "gpus": 4, "type": "t4"}]
            for group, weight in zip(reversed(groups), weights):
                group.update({"weight": weight} if weight else {})
            plan = self.replay({"nodes": groups}, [job("any", 0, DAY, 4),
                                                   job("picky", 1, HOUR, 4, gpu_type="h100")])
            self.assertEqual(plan.start("picky"), 1)

    def test_a_weight_goes_before_what_is_scarce(self):
        groups = [{"names": "t[1-4]", "gpus": 4, "type": "t4", "weight": 5},
                  {"names": "h1", "gpus": 4, "type": "h100", "weight": 1}]
        (run,) = self.replay({"nodes": groups}, [job("any", 0, DAY, 4)]).all
        self.assertEqual(run.nodes, {"h1"})

    def test_a_node_with_no_gpus_changes_no_start_at_any_size(self):
        self.write("jobs.csv", self.mete("generate", "--jobs", 400, "--gpus", 2048, "--load", 3,
                                         "--accounts", 8, "--largest", 256).stdout)
        schedules = []
        for extra in [], [{"names": "login"}]:
            cluster = site(512, 4, protection=4 * HOUR)
            self.write("cluster.yaml", str({**cluster, "nodes": cluster["nodes"] + extra}))
            self.mete("replay", "jobs.csv", "--cluster", "cluster.yaml", "--policy", "mete",
                      "--schedule", "schedule.csv")
            schedules.append((self.folder / "schedule.csv").read_text())
        self.assertEqual(schedules[0], schedules[1])
