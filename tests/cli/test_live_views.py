"""The routes that answer for one page at a time: /v1/queue, /v1/gpus and /v1/usage."""
import json

from live_harness import LiveTest, until

HOUR = 3600


class ViewTest(LiveTest):
    def start(self, **more):
        self.serve(gpus=2, cluster=json.dumps({
            "nodes": [{"names": "box", "gpus": 2}],
            "accounts": {"a": 1, "lab": {"share": 3, "accounts": {"b": 1, "c": 1}}}, **more}))

    def hog(self, **terms):
        job = self.submit("exec sleep 600", gpus=2, account="a", name="hog", **terms)
        self.wait(job, until="started")
        return job

    def rows(self, query=""):
        return self.get(f"/v1/queue?{query}")["rows"]

    def ids(self, query=""):
        return [row["job"]["id"] for row in self.rows(query)]


class QueueTest(ViewTest):
    def test_places_and_starts_are_those_that_why_gives(self):
        self.start()
        self.hog(time_limit=HOUR)
        held = self.submit("true", account="b", hold=True)
        mine, theirs = (self.submit("true", gpus=2, account=name, time_limit=HOUR) for name in "ab")
        rows = self.rows()
        self.assertEqual([(row["job"]["id"], row["place"]) for row in rows],
                         [(theirs, 1), (mine, 2), (held, None)])
        for row in rows[:2]:
            why = self.get(f"/v1/jobs/{row['job']['id']}/why")
            self.assertEqual(row["expected_start"], why["expected_start"])
        self.assertEqual(rows[2]["explanation"], "It is held.")
        self.assertEqual([row["place"] for row in self.rows(f"id={mine}")], [2])
        self.assertEqual(self.ids("offset=1&limit=1"), [mine])

    def test_behind_a_job_with_no_limit_there_are_places_but_no_starts(self):
        self.start(services=[{"name": "idle", "demand": [0, 0], "step": "1m"}])
        self.hog()
        mine, theirs = (self.submit("true", gpus=2, account=name) for name in "ab")
        self.assertEqual([(row["job"]["id"], row["place"], row["expected_start"])
                          for row in self.rows()], [(theirs, 1, None), (mine, 2, None)])

    def test_a_job_beyond_the_forecast_is_told_so(self):
        self.start()
        self.hog(time_limit=HOUR)
        array = self.submit("true", gpus=2, account="a", time_limit=HOUR, array="1-2100")
        why = self.get(f"/v1/jobs/{array}_2100/why")
        self.assertIsNone(why["expected_start"])
        self.assertIn("among 2,101 jobs its turn does not come", why["advice"][0])

    def test_a_search_finds_the_same_jobs_before_and_after_their_end(self):
        self.start()
        first, second = (self.submit("true", name=name, account=account, hold=True)
                         for name, account in (("Fine%Tune", "a"), ("café", "b")))
        array = self.submit("true", name="sweep", account="c", array="1-3", hold=True)
        wanted = {"search=e%25tU": [first], "search=caf%C3%A9": [second], "search=_": [],
                  "search=LAB/": [second, array], f"search={first}": [first], "search=0": [],
                  f"search={array}": [array], "account=lab": [second, array], "user=none": []}

        def found(query):
            return sorted((row["job"]["array"] or row["job"])["id"] for row in self.rows(query))
        self.assertEqual({query: found(query) for query in wanted}, wanted)
        self.post("/v1/cancel", {"jobs": [str(job) for job in (first, second, array)]})
        self.assertEqual({query: found(f"list=ended&{query}") for query in wanted}, wanted)
        self.assertEqual([row["jobs"] for row in self.rows("list=ended")], [3, 1, 1])
        self.assertEqual(self.ids(f"list=ended&array={array}"), [array + 2, array + 1, array])
        self.assertEqual([(page["more"], page["rows"][0]["job"]["id"]) for page in (
            self.get(f"/v1/queue?list=ended&limit=1&offset={n}") for n in (1, 2))],
            [(True, second), (False, first)])

    def test_the_job_that_ended_last_comes_first(self):
        self.start()
        old, new = (self.submit("true", account="a", hold=True) for _ in range(2))
        self.mete("cancel", new)
        until(lambda: self.get("/v1/status")["now"] > self.job(new)["ended"])
        self.mete("cancel", old)
        self.assertEqual((self.ids("list=ended"), self.ids("list=ended&limit=1")),
                         ([old, new], [old]))

    def test_bad_questions_are_refused(self):
        self.start()
        for query, cause in (("queue?list=all", "write waiting"), ("queue?limit=501", "limit"),
                             ("gpus?offset=-1", "offset"), ("usage?from=soon", "from"),
                             ("usage?from=2999-01-01", "no record")):
            self.assertIn(cause, self.get(f"/v1/{query}", 400)["error"])


class GpusTest(ViewTest):
    def test_nodes_are_found_by_what_is_on_them_and_by_trouble(self):
        self.start()
        job = self.hog()
        page = self.get("/v1/gpus?search=HOG")
        self.assertEqual((page["gpus"]["held"], page["jobs"][str(job)]["account"]), (2, "a"))
        for query in "search=other", "troubled=1", "offset=1":
            self.assertEqual(self.get(f"/v1/gpus?{query}")["nodes"], [])
        self.post("/v1/nodes/drain", {"reason": "fan"})
        self.assertEqual(self.get("/v1/gpus?troubled=1")["found"], 1)


class UsageTest(ViewTest):
    def test_it_agrees_with_the_report_and_a_cancelled_wait_stays(self):
        self.start()
        self.hog()
        waiting = self.submit("true", gpus=2, account="b")
        began = self.job(waiting)["submitted"]
        until(lambda: self.get("/v1/status")["now"] > began + 1.1)
        period = f"from={began}&to={began + 1}"
        before = self.get(f"/v1/usage?{period}")
        self.post(f"/v1/jobs/{waiting}/cancel")
        self.assertEqual(self.get(f"/v1/usage?{period}"), before)
        self.assertGreater(sum(self.get("/v1/activity")["waiting_gpus"]), 0)
        self.assertEqual([(each["report"]["name"], each["held_gpus"], each["wanted_gpus"],
                           each["budget_gpus"]) for each in before["accounts"]],
                         [("a", [2], [2], [0.5]), ("lab/b", [0], [2], [0.75]),
                          ("lab/c", [0], [0], [0.75])])
        self.assertEqual(before["accounts"][0]["report"]["gpu_hours"],
                         self.get(f"/v1/report?{period}")["rows"][0]["gpu_hours"])
        lab = self.get(f"/v1/usage?{period}&account=lab")
        self.assertEqual((lab["whole"]["budget_gpus"], lab["found"]), ([1.5], 2))


class ServiceWhyTest(ViewTest):
    def test_a_short_service_has_a_cause_and_an_end(self):
        self.start(services=[{"name": "chat", "demand": 0}])
        self.assertEqual(self.get("/v1/services/chat/why"),
                         {"short_gpus": 0, "causes": [], "until": None})
        job = self.hog(min_runtime=HOUR)
        self.post("/v1/services/chat/demand", {"gpus": 2, "for": None})
        why = self.get("/v1/services/chat/why")
        self.assertRegex(why["causes"][0], "^2 replicas: the GPUs are held by jobs")
        self.assertAlmostEqual(why["until"], self.job(job)["protected_until"], delta=HOUR / 4)
        self.post("/v1/nodes/drain", {})
        why = self.get("/v1/services/chat/why")
        self.assertIn("have too few GPUs", why["causes"][0])
        self.assertIsNone(why["until"])
