"""`mete elastic solve` and `learn`, against reference answers and closed forms."""
import json
import math

from harness import SHARED, MeteTest, needs_shared


def problem(gpus=8, model="amdahl", load=0.6, mix=0.5, p="0.2,0.9"):
    return ["--gpus", gpus, "--model", model, "--arrival-rate", 2 * load * gpus,
            "--service-rate", 2, "--mix", mix, "--p", p]


def one_class_mean(gpus, load, speedup):
    """The mean of the birth-and-death chain that one class makes, with its geometric tail."""
    weights = [1.0]
    for jobs in range(1, gpus + 1):
        weights.append(weights[-1] * load * gpus / (jobs * speedup(gpus / jobs)))
    tail = weights[-1] * load / (1 - load)
    total = sum(jobs * weight for jobs, weight in enumerate(weights))
    return (total + tail * (gpus + 1 / (1 - load))) / (sum(weights) + tail)


class Solve(MeteTest):
    def solve(self, **changes):
        return self.mete_json("elastic", "solve", *problem(**changes))

    @needs_shared
    def test_reference_cases(self):
        for case in json.loads((SHARED / "reference/elastic.json").read_text()):
            with self.subTest(case["id"]):
                load = case["arrival_rate"] / case["service_rate"] / case["gpus"]
                found = self.solve(gpus=case["gpus"], model=case["model"], load=load,
                                   mix=case["mix"], p="{},{}".format(*case["p"]))
                self.assertAlmostEqual(found["optimal"], case["optimal"], delta=1e-5)
                self.assertAlmostEqual(found["equi"], case["equi"], delta=1e-5)

    def test_problems_of_one_class_match_the_closed_form(self):
        cases = [(1, "amdahl", 0.5, "0,1", lambda z: z), (8, "amdahl", 0.5, "1,1", lambda z: z),
                 (8, "power", 0.5, "0,0", lambda z: 1), (8, "power", 1, "0.5,1", math.sqrt),
                 (8, "amdahl", 0, "0,0.5", lambda z: 2 * z / (z + 1))]
        for gpus, model, mix, p, speedup in cases:
            for load in (0.001, 0.7, 0.99, 0.9999):
                with self.subTest(gpus=gpus, mix=mix, p=p, load=load):
                    found = self.solve(gpus=gpus, model=model, load=load, mix=mix, p=p)
                    for policy in ("optimal", "equi"):
                        self.assertAlmostEqual(found[policy], one_class_mean(gpus, load, speedup),
                                               delta=1e-4)

    def test_the_order_of_the_classes_does_not_matter(self):
        one = self.solve(load=0.98, mix=0.25, p="0,1")
        other = self.solve(load=0.98, mix=0.75, p="1,0")
        self.assertAlmostEqual(one["optimal"], other["optimal"], delta=1e-5)
        self.assertLess(one["optimal"], one["equi"] - 0.1)

    def test_refusals(self):
        for changes, message in [({"load": 1}, "grows without end"), ({"gpus": 513}, "512"),
                                 ({"load": 0.99999}, "too near 1"), ({"p": "0.5"}, "two numbers"),
                                 ({"p": "0.5,1.1"}, "from 0 to 1"), ({"mix": 2}, "--mix")]:
            with self.subTest(changes):
                self.assertIn(message,
                              self.mete("elastic", "solve", *problem(**changes), status=2).stderr)


class Learn(MeteTest):
    def learn(self, *options, **changes):
        return self.mete_json("elastic", "learn", *problem(**changes), *options)

    def test_recovers_from_wrong_guesses(self):
        for seed, model in enumerate(("amdahl", "power", "amdahl")):
            found = self.learn("--seed", seed, "--guess", "0.9,0.1", model=model)
            for estimate, error, truth in zip(found["p"], found["standard_error"], (0.2, 0.9)):
                self.assertLess(error, 0.08)
                self.assertLess(abs(estimate - truth), 4 * error)
            self.assertLess(found["policy_mean_jobs"], 1.005 * found["optimal"])
            self.assertGreater(found["policy_mean_jobs"], found["optimal"] - 1e-5)

    def test_the_last_window_follows_a_change_that_all_are_slow_to(self):
        change = ["--departures", 12000, "--window", 1000, "--change-at", 9000]
        last = self.learn(*change, "--memory", "last")
        everything = self.learn(*change, "--memory", "all")
        self.assertEqual(last["true_p"], [0.9, 0.2])
        self.assertAlmostEqual(last["p"][0], 0.9, delta=0.1)
        self.assertLess(everything["p"][0], 0.7)
        self.assertLess(last["policy_mean_jobs"], everything["policy_mean_jobs"])

    def test_a_seed_repeats(self):
        runs = [self.learn("--departures", 600, "--seed", seed) for seed in (1, 1, 2)]
        self.assertEqual(runs[0], runs[1])
        self.assertNotEqual(runs[0], runs[2])

    def test_what_cannot_be_learned_has_no_standard_error(self):
        self.assertEqual(self.learn("--departures", 600, gpus=1)["standard_error"], [None, None])
        self.assertIsNone(self.learn("--departures", 600, mix=1)["standard_error"][1])

    def test_report_has_a_band_for_each_class_and_a_cell_for_each_state(self):
        self.learn("--departures", 2000, "--report", "learn.html")
        page = (self.folder / "learn.html").read_text()
        self.assertEqual(page.count('<path class="area"'), 2)
        self.assertEqual(page.count('<rect class="cells"'), 9 * 9 - 1)
        self.assertIn("3 and 0 jobs get 8.0 and 0.0 GPUs", page)

    def test_refusals(self):
        for options, message in [(["--window", 1], "write 10 or more"),
                                 (["--change-at", 10000], "the run ends"),
                                 (["--change-to", "0,1"], "add --change-at")]:
            self.assertIn(message,
                          self.mete("elastic", "learn", *problem(), *options, status=2).stderr)
