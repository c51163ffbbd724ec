"""Shares, domains and targets from spreadsheets, in place of a cluster file's accounts."""
from harness import MeteTest

LOG = """submit,start,duration,gpus,account
2024-01-01,2024-01-01,60d,2,det
2024-01-01,2024-01-01,60d,1,video
2024-01-01,2024-01-01,60d,5,speech
2024-01-01,2024-01-01,30d,4,speech
"""
YAML = """nodes: [{names: n, gpus: 8}]
accounts:
  vision: {share: 60, domain: seeing, accounts: {det: 45, video: 15}}
  speech: {share: 40, domain: hearing, changes: [{share: 20, from: 2024-02-01}]}
targets: {file: target.csv}
contract: {default_min_runtime: 1h, default_resumable: true}
"""
TABLE = """Budgets for 2024;;;;
Account;Share (%);From;Domain;Target
vision / Det;45,0%;;seeing;70%
vision/video;15,0%;;;
Speech;40,0%;;hearing;30%
Speech;20,0%;01.02.2024;hearing;30%
"""


class Tables(MeteTest):
    def setUp(self):
        super().setUp()
        self.write("log.csv", LOG)
        self.write("target.csv", "domain,target\nseeing,70\nhearing,30\n")

    def rows(self, *options, key="budget", by="account"):
        """Each name's figure, or by month its figures."""
        found = {}
        for row in self.mete_json("report", "log.csv", "--by", by, *options)["rows"]:
            found.setdefault(row["name"], []).append(round(row[key], 4))
        return {name: each if "," in by else each[0] for name, each in found.items()}

    def budgets(self, table, *options, **how):
        return self.rows("--budgets", self.write("b.csv", table), *options, **how)

    def test_a_spreadsheet_says_what_yaml_does(self):
        self.write("site.yaml", YAML)
        self.write("b.csv", TABLE)
        by_table = ("--nodes", 1, "--gpus-per-node", 8, "--budgets", "b.csv", "--min-runtime", "1h",
                    "--resumable", "--dates", "day-first")
        for command, key in [(("replay", "log.csv", "--policy", "mete"), "policies"),
                             (("report", "log.csv", "--by", "account,month"), "rows"),
                             (("report", "log.csv", "--by", "domain,month"), "rows")]:
            self.assertEqual(self.mete_json(*command, *by_table)[key],
                             self.mete_json(*command, "--cluster", "site.yaml")[key])
        self.mete("replay", "log.csv", *by_table, "--schedule", "s.csv")
        self.mete("verify", "log.csv", "s.csv", *by_table)

    def test_an_account_that_no_row_has_gets_nothing(self):
        self.assertEqual(self.budgets("account,share\ndet,3\nvideo,1\nidle,4\nTotal,8\n"),
                         {"det": 0.375, "video": 0.125, "idle": 0.5, "speech": 0})
        notes = self.mete("report", "log.csv", "--budgets", "b.csv").stderr
        self.assertIn("b.csv gives no share to speech", notes)
        self.assertIn("b.csv lists idle, which no job names", notes)

    def test_money_has_no_three_decimals(self):
        for table in ('account,budget\ndet,"$750,000"\nvideo,"$250,000"\nspeech,"$1,000,000"\n',
                      'account,budget\ndet,"$1,500"\nvideo,$500\nspeech,"$2,000"\n',
                      "account;budget\ndet;1.500 €\nvideo;500 €\nspeech;2.000 €\n"):
            self.assertEqual(self.budgets(table), {"det": 0.375, "video": 0.125, "speech": 0.5})

    def test_percentages_that_miss_100_are_noted(self):
        self.write("b.csv", "account,share,from\ndet,40%,\nspeech,60%,\ndet,55%,2024-02-01\n")
        self.assertIn("sum to 115% from 2024-02-01",
                      self.mete("report", "log.csv", "--budgets", "b.csv").stderr)

    def test_a_parent_with_no_row_follows_the_sum_of_its_children(self):
        self.assertEqual(self.budgets("account,month,share\nv/det,2024-01,20\nv/video,2024-01,20\n"
                                      "speech,2024-01,60\nv/det,2024-02,50\nspeech,2024-02,30\n",
                                      by="account,month"),
                         {"v/det": [0.2, 0.5], "v/video": [0.2, 0.2], "speech": [0.6, 0.3]})

    def test_last_days_are_told_from_ends(self):
        for last in "2024-01-31", "2024-02-01":
            self.assertEqual(self.budgets(f"account,share,from,until\ndet,1,,\nspeech,3,2024-01-01,"
                                          f"{last}\nspeech,1,2024-02-01,\n", by="account,month"),
                             {"det": [0.25, 0.5], "speech": [0.75, 0.5], "video": [0, 0]})

    def test_a_share_until_the_last_day_of_a_month_has_that_day(self):
        table = "account,share,start,end\ndet,1,2024-01-01,2024-01-31\nspeech,3,,\n"
        self.assertEqual(self.budgets(table, by="account,month")["det"], [0.25, 0])

    def test_a_history_over_a_cluster_file(self):
        self.write("site.yaml", YAML + "services: [{name: s, account: video, demand: [1]}]\n")
        table = "account,share,from\nDET,15%,2024-02-01\n"
        self.assertEqual(self.budgets(table, "--cluster", "site.yaml", by="account,month"),
                         {"vision/det": [0.45, 0.375], "vision/video": [0.15, 0.375],
                          "speech": [0.4, 0.25]})
        self.write("three.csv", "domain,target\nseeing,1\nhearing,1\nnew,2\n")
        inputs = ("--cluster", "site.yaml", "--target", "three.csv", "--budgets",
                  self.write("b.csv", "account,share,domain\nfresh,1,new\n"), "--schedule", "s.csv")
        self.mete("replay", "log.csv", *inputs)
        self.assertEqual(self.mete_json("report", "log.csv", *inputs)["services"][0]["account"],
                         "vision/video")

    def test_domains_and_targets_in_files_of_their_own(self):
        self.write("map.csv", "account,domain\ndet,seeing\nvideo,Seeing.\nspeech,hearing\n")
        self.assertEqual(self.rows("--domains", "map.csv", by="domain", key="gpu_hours"),
                         {"seeing": 3 * 60 * 24, "hearing": 7 * 60 * 24})
        self.assertEqual(self.rows("--domains", "map.csv", "--target", "target.csv", key="target"),
                         {"det": 0.35, "video": 0.35, "speech": 0.3})
        self.write("own.csv", "domain,target\ndet,1\nspeech,3\n")
        self.assertEqual(self.rows("--target", "own.csv", by="domain", key="target"),
                         {"det": 0.25, "speech": 0.75, "(none)": 0})

    def test_a_target_with_usage_from_the_log(self):
        self.write("map.csv", "account,domain\ndet,seeing\nvideo,seeing\nspeech,hearing\n")
        build = "targets", "build", "strategy.csv", "--usage", "log.csv"
        self.write("strategy.csv", "domain,spending,priority\nseeing,6,1\nhearing,4,1\n")
        self.assertEqual(self.mete_json(*build, "--domains", "map.csv")["targets"],
                         {"seeing": round(1.4 / 3, 6), "hearing": round(1.6 / 3, 6)})
        self.assertEqual(self.mete_json(*build, "--domains", "map.csv", "--weights", "0,0,1",
                                        "--from", "2024-02-01")["targets"],
                         {"seeing": 0.375, "hearing": 0.625})
        self.assertIn("--domains", self.mete(*build, status=2).stderr)

    def test_faults_have_a_place_and_a_cure(self):
        for table, words in [
                ("account,owner\ndet,ann\n", 'no column "share"'),
                ("team,Jan,Feb\ndet,1,2\n", "a row each, under account,from,share"),
                ("account,share q1,share q2\ndet,1,2\n", "could be the column"),
                ("account,parent,share\ndet,v,1\n", "write each account's path"),
                ("account,share\ndet,1\nvideo,7\nDet,2\n", "b.csv:4: account: an earlier row"),
                ("account,share\ndet,-1\n", "b.csv:2: share"),
                ("account,share\ndet,25%\nvideo,0.3\n", "is a percentage"),
                ("account,share\ndet,0\n", "every share is zero"),
                ("account,share\n,4\n", "b.csv:2: account: the cell is blank"),
                ("account,domain\n,x\n", "b.csv:2: account: the cell is blank"),
                ("account,share,from\ndet,,2024-02-01\n", "b.csv:2: share: the row has dates"),
                ("account,share\n", "no rows"),
                ("account,share,from\ndet,1,01/02/2024\n", "--dates"),
                ("account,share,from,until\ndet,1,2024-02-01,2024-01-01\n", "b.csv:2: until"),
                ("account,domain\nv/det,x\nv/video,y\n", "b.csv:3: account: an earlier row puts"),
                ("account,domain,target\ndet,x,1\nvideo,x,2\n", "another target"),
                ("account,domain,target\ndet,x,1\nvideo,y,\n", '"y" is a domain')]:
            self.write("b.csv", table)
            self.assertIn(words, self.mete("report", "log.csv", "--budgets", "b.csv",
                                           status=2).stderr)
