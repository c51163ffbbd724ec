"""Scripts that were written for sbatch, as `mete submit` runs them on one machine."""
import json
import os
import resource

from harness import METE
from live_harness import until
from sbatch_harness import NODE, SbatchTest

IDLE = "touch began; until [ -e go ]; do sleep 0.05; done"
SPARE = "contract: {default_min_runtime: 0, grace: 30s}\naccounts: {a: 1, b: 1}\n"


class ScriptTest(SbatchTest):
    def script(self, *directives, body="true"):
        lines = "".join(f"#SBATCH {line}\n" for line in directives)
        return self.write("job.sh", f"#!/bin/bash\n{lines}{body}\n")

    def queue_up(self, *arguments, env=None):
        done = self.mete("submit", *arguments, env={**self.environment, **(env or {})})
        return int(done.stdout.split()[0])

    def plan(self, *arguments):
        return json.loads(self.mete("submit", "--dry-run", *arguments).stdout)[0]


class Options(ScriptTest):
    def test_amounts_are_multiplied_out(self):
        for directives, flags, expected in [
            (["--gpus-per-node=4"], "", {"gpus": 4}),
            (["-N 2 --gres gpu:8"], "", {"gpus": 16, "nodes": 2}),
            (["--gres gpu:8"], "-N 2", {"gpus": 16}),
            (["--gres gpu:8", "-N 2"], "--gpus 8", {"gpus": 8}),
            (["--gres=gpu:a100:1"], "--gres=gpu:2", {"gpus": 2, "gpu_type": None}),
            (["--gpus=a100:1"], "-G 2", {"gpus": 2, "gpu_type": None}),
            (["--gpu-type=a100"], "-G 2", {"gpus": 2, "gpu_type": "a100"}),
            (["--ntasks=4"], "", {"gpus": None, "cpus": None}),
            (["--nodes=1-1"], "", {"nodes": 1}),
            (["--gres=gpu:1,scratch:100"], "", {"gpus": 1}),
            (["--gres=none"], "", {"gpus": 0}),
            (["-n4 -c2 --mem-per-cpu=1G"], "", {"cpus": 8, "memory_mib": 8192}),
            (["--ntasks-per-node=2", "--gpus-per-task=v100:2"], "",
             {"gpus": 4, "gpu_type": "v100"}),
            (["-G 2 --cpus-per-gpu 3 --mem-per-gpu 2G"], "", {"cpus": 6, "memory_mib": 4096}),
            (["--mem-per-cpu=1G -c 4"], "--mem 2G", {"memory_mib": 2048}),
            (["--mem=2G -c 4"], "--mem-per-cpu 1G", {"memory_mib": 4096}),
            (["--job=a --part=b -t 5 -t 1-2"], "", {"name": "a", "time_limit": 93600}),
            (["--open-mode=append"], "", {"append": True}),
        ]:
            with self.subTest(directives=directives, flags=flags):
                plan = self.plan(*flags.split(), self.script(*directives))
                self.assertEqual({key: plan.get(key) for key in expected}, expected)

    def test_an_option_that_matters_is_never_dropped(self):
        for directive, message in [
            ("--input=data", "job.sh:2: mete does not support --input"),
            ("--reservation demo", "does not support --reservation"),
            ("-L matlab", "does not support -L"),
            ("--gpsu=2", "does not support --gpsu"),
            ("--gres=shard:1", "mete has no shard:1"),
            ("--gres=gpu:a:1,gpu:b:1", "of one type"),
            ("--exclusive=user", "--exclusive"),
            ("hetjob", '"hetjob" is no option'),
            ("--time", "--time needs a value"),
        ]:
            with self.subTest(directive):
                done = self.mete("submit", "--dry-run", self.script(directive), status=2)
                self.assertIn(message, done.stderr)
        done = self.mete("submit", "--dry-run", self.script("--gres=gpu:1,scratch:100"))
        self.assertIn("no scratch", done.stderr)

    def test_directives_are_never_passed_over_in_silence(self):
        for content in "# mine\n#!/bin/sh\n#SBATCH -G 2\n", "#SBATCH -G 2\ntrue\n":
            self.write("job.sh", content).chmod(0o755)
            self.assertIn("very first line", self.mete("submit", "./job.sh", status=2).stderr)
        self.script("-G 2")
        self.assertEqual(self.plan("--", "bash", "-l", "job.sh")["gpus"], 2)
        for content, command, note in [
            ("#SBATCH -G 2\n", ["python3", "job.sh"], "count only if it is the command"),
            ("#!/bin/sh\nset -e\n#SBATCH -G 2\n", ["job.sh"], "job.sh:3: directives below"),
            ("#!/bin/sh\n  #SBATCH -G 2\n", ["job.sh"], "job.sh:2: an indented"),
        ]:
            self.write("job.sh", content)
            self.assertIn(note, self.mete("submit", "--dry-run", *command).stderr)

    def test_a_sweep_fills_in_exports(self):
        self.serve(cluster=NODE, gpus=4)
        done = self.mete("submit", "--wait", "--sweep", "lr=1,2", "--export", "ALL,LR={lr}",
                         "--wrap", "echo $LR $OTHER", env={"OTHER": "{lr}"})
        self.assertEqual(done.stdout, "1\n2\n1 {lr}\n2 {lr}\n")


class Running(ScriptTest):
    def setUp(self):
        super().setUp()
        self.serve(cluster=NODE, gpus=4)

    def test_each_task_has_its_own_variables_and_inherits_none(self):
        self.script("--array=1-3 -c 2 -J seeds", body="env | grep ^SLURM")
        array = self.queue_up("job.sh", env={"SLURM_ARRAY_TASK_ID": "9", "SLURM_NTASKS": "9"})
        self.wait(array)
        for index in 1, 2, 3:
            got = dict(line.split("=", 1) for line in self.output(f"{array}_{index}").split())
            self.assertLessEqual({
                "SLURM_ARRAY_TASK_ID": str(index), "SLURM_ARRAY_JOB_ID": str(array),
                "SLURM_JOB_ID": str(array + index - 1), "SLURM_ARRAY_TASK_COUNT": "3",
                "SLURM_CPUS_PER_TASK": "2", "SLURM_JOB_NAME": "seeds", "SLURM_GPUS_ON_NODE": "1",
                "SLURM_SUBMIT_DIR": str(self.folder)}.items(), got.items())
            self.assertNotIn("SLURM_NTASKS", got)

    def test_a_plain_command_has_none_even_from_within_a_script(self):
        self.script("-J outer", body=f"{METE} submit --wrap 'env | grep -c ^SLURM_JOB'")
        inner = int(self.result(self.queue_up("job.sh")))
        self.assertEqual(self.result(inner), "0\n")

    def test_a_script_is_copied_and_still_finds_its_neighbours(self):
        self.write("neighbour", "here\n")
        jobs = []
        for number, directives in enumerate([[], ["-G 1"], ["-G 1"]]):
            self.script(*directives, body=f'echo {number} $1; cat "$(dirname "$0")/neighbour"')
            jobs.append(self.queue_up("--hold", "-D", "programs", *["bash"][:number == 2],
                                      "job.sh", "x"))
        (self.folder / "job.sh").unlink()
        self.restart()
        self.mete("release", *jobs)
        self.assertEqual([self.result(job) for job in jobs], [f"{n} x\nhere\n" for n in range(3)])
        self.assertEqual(list(self.folder.glob(".mete-*")), [])

    def test_a_script_outlives_its_folder(self):
        (self.folder / "gone").mkdir()
        script = self.write("gone/job.sh", "#!/bin/sh\necho $0\n")
        job = self.queue_up("--hold", script)
        script.unlink()
        script.parent.rmdir()
        self.mete("release", job)
        self.assertFalse(os.path.exists(self.result(job).strip()))
        self.assertEqual(self.job(job)["state"], "completed")

    def test_a_program_is_not_copied(self):
        self.write("train.py", "#!/usr/bin/python3\nprint('old')\n")
        job = self.queue_up("--hold", "train.py")
        self.write("train.py", "#!/usr/bin/python3\nprint(__file__)\n")
        self.mete("release", job)
        self.assertEqual(self.result(job), f"{self.folder}/train.py\n")

    def test_a_job_has_its_submitters_soft_limits(self):
        hard = resource.getrlimit(resource.RLIMIT_STACK)[1]
        stack = 49152 if hard == resource.RLIM_INFINITY else hard // 2048
        done = self.shell(f"ulimit -S -s {stack} -n 200; "
                          f"{METE} submit -- bash -c 'ulimit -s; ulimit -n'")
        self.assertEqual(self.result(int(done.stdout)), f"{stack}\n200\n")

    def test_no_limit_passes_the_daemons_hard_one(self):
        job = self.submit("ulimit -n", ulimits={"nofile": "inf"})
        self.assertEqual(int(self.result(job)), resource.getrlimit(resource.RLIMIT_NOFILE)[1])

    def test_each_job_has_a_port_of_its_own(self):
        line = "echo $MASTER_PORT $PET_MASTER_PORT"
        inner = f"{METE} submit --wrap '{line}' >inner"
        outer = self.queue_up("--wrap", f"{line}; {inner}; {IDLE}")
        until((self.folder / "began").exists)
        ports = [self.output(outer).split(), self.result(int(self.read("inner"))).split()]
        self.assertEqual([len(set(pair)) for pair in ports], [1, 1])
        self.assertNotEqual(*ports)
        chosen = self.queue_up("--wrap", line, env={"MASTER_PORT": "7"})
        self.assertEqual(self.result(chosen), "7\n")

    def test_tasks_that_share_a_file_earn_a_warning(self):
        for flags, warned in [("-a 1-2 -o all", True), ("-a 1-2 -e %A.err", True),
                              ("--sweep t=1,2 -o all --comment {t}", True),
                              ("--sweep t=1,2 -o %x -J {t}", False),
                              ("-a 1-2 -o %3a", False), ("-a 1-2 -o /dev/null", False),
                              ("-a 1-2 -o kept --open-mode append", False)]:
            done = self.mete("submit", *flags.split(), "echo", "x")
            self.assertEqual("share one" in done.stderr, warned, flags)
        self.wait(done.stdout.strip())
        self.assertEqual(self.read("kept"), "x\nx\n")

    def test_exclusive_takes_the_machine_and_other_nodes_are_refused(self):
        job = self.job(self.queue_up(self.script("--exclusive -w lab -x other")))
        self.assertEqual((job["gpus"], job["cpus"]), (4, 8))
        for directive in "--nodelist=gpu[1-2]", "--exclude=lab":
            self.assertIn("only node", self.mete("submit", self.script(directive), status=2).stderr)

    def test_last_is_the_whole_of_a_sweep(self):
        self.mete("submit", "--sweep", "t=go,began", "--wrap",
                  "touch began; until [ -e {t} ]; do sleep 0.05; done")
        after = self.queue_up("-d", "afterok:last", "true")
        self.wait(2)
        self.assertEqual(self.job(after)["reason"], "dependency")
        self.write("go", "")
        self.assertEqual(self.wait(after)["state"], "completed")
        self.mete("submit", "--sweep", "status=3,0", "--wrap", "exit {status}")
        self.mete("wait", "last", status=3)
        self.assertEqual(self.wait(self.queue_up("-d", "afternotok:last", "true"))["exit_code"], 0)
        held = self.mete("submit", "-H", "--sweep", "t=1,2,3", "echo", "{t}").stdout.split()
        self.assertEqual(self.mete_json("cancel", "last")["ids"], list(map(int, held)))

    def test_aftercorr_pairs_tasks_by_index(self):
        first = self.submit('i=$METE_ARRAY_TASK_ID; until [ -e go$i ]; do sleep 0.05; done; '
                            '[ $i != 2 ]', array="0-3")
        self.write("go0", "")
        self.wait(f"{first}_0")
        second = self.queue_up("-G", 0, "-a", "0-4", "-d", f"aftercorr:{first}", "true")
        self.assertEqual(self.wait(f"{second}_0")["state"], "completed")
        self.assertIn(f"job {first}_1 to complete", self.mete("why", f"{second}_1").stdout)
        self.write("go2", "")
        self.assertEqual(self.wait(f"{second}_2")["state"], "cancelled")
        # With no counterpart, a task needs the whole array.
        self.assertEqual(self.wait(f"{second}_4")["state"], "cancelled")
        self.restart()
        self.write("go3", "")
        self.assertEqual(self.wait(f"{second}_3")["state"], "completed")
        self.assertEqual(self.job(f"{second}_1")["reason"], "dependency")
        self.assertIn("only one array", self.offer(
            "true", status=400, dependency=f"aftercorr:{first}:{second}")["error"])

    def test_a_faulty_launch_is_refused(self):
        for terms in ({"script_word": 3}, {"ulimits": {"stack": -1}}, {"ulimits": {"heap": 1}},
                      {"variables": {"A=B": "1"}}, {"variables": {"A": {"from": "mars"}}},
                      {"options": []}, {"append": 1}):
            self.assertIn(next(iter(terms)), self.offer("true", status=400, **terms)["error"])


class Signals(ScriptTest):
    # The shell and a child each note what they get.
    LISTEN = ("listen() { trap \"echo $1 USR1 >>got\" USR1; trap \"echo $1 TERM >>got; exit\" TERM;"
              " touch $1; while :; do sleep 0.05; done; }\n")
    BOTH = LISTEN + "export -f listen; %s bash -c 'listen child' &\nlisten shell"

    def start(self, *directives, launcher=""):
        job = self.queue_up(self.script(*directives, body=self.BOTH % launcher))
        until(lambda: (self.folder / "shell").exists() and (self.folder / "child").exists())
        return job

    def test_the_shell_alone_is_warned_once_before_the_limit(self):
        self.serve(cluster=NODE, gpus=4)
        job = self.start("--signal=B:USR1@90 -t 60")
        self.mete("update", job, "--time", "91s")
        self.assertEqual(self.read("got"), "")
        self.mete("update", job, "--time", "8s")
        until(lambda: self.read("got"))
        self.assertEqual(self.job(job)["state"], "running")
        self.restart()
        self.assertEqual(self.wait(job)["state"], "timeout")
        self.assertCountEqual(self.read("got").splitlines(),
                              ["shell USR1", "shell TERM", "child TERM"])

    def test_a_script_that_will_find_no_srun_brings_a_note(self):
        self.serve(cluster=NODE, gpus=4)
        command = "submit", "--dry-run", self.script("-G 1", body="cd .\n  srun true")
        self.assertIn("`mete slurm-commands`", self.mete(*command, env={"PATH": "/none"}).stderr)
        self.assertEqual(self.mete(*command, env=self.environment).stderr, "")

    def test_without_b_the_steps_are_warned(self):
        self.serve(cluster=NODE, gpus=4)
        for launcher in "srun", "":
            job = self.start("--signal=USR1@90 -t 60", launcher=launcher)
            self.mete("update", job, "--time", "4s")
            self.wait(job)
            self.assertCountEqual(self.read("got").splitlines(),
                                  ["child USR1", "shell TERM", "child TERM"])
            self.shell("rm got shell child")

    def test_a_preemption_brings_the_signal_and_a_cancellation_does_not(self):
        self.serve(cluster=NODE + SPARE, gpus=4)
        job = self.start("--signal=B:USR1@1 -G 4 -A a")
        self.wait(self.submit("true", account="b", min_runtime=60))
        self.assertEqual((self.job(job)["state"], self.read("got")), ("preempted", "shell USR1\n"))
        self.shell("rm got shell child")
        job = self.start("--signal=B:USR1 -A a")
        self.mete("cancel", job)
        self.wait(job)
        self.assertCountEqual(self.read("got").splitlines(), ["shell TERM", "child TERM"])


class Site(ScriptTest):
    def test_the_machines_own_size_counts_unless_the_file_states_another(self):
        self.serve(cluster="nodes: [{names: lab, gpus: 8}]\n", gpus=8)
        cpus = len(os.sched_getaffinity(0))
        for flags in ["--mem", "100T"], ["--cpus", cpus + 1]:
            self.assertIn("never run", self.mete("submit", *flags, "true", status=2).stderr)
        self.assertEqual(self.wait(self.queue_up("-G", 0, "-c", cpus, "true"))["exit_code"], 0)
        self.write("cluster.yaml", "nodes: [{names: lab, gpus: 8, memory: 200T}]\n")
        self.mete("reload")
        self.queue_up("--hold", "--mem", "100T", "true")

    def filtered(self, rule, *arguments, status=0):
        self.write("filter.lua", f"function slurm_cli_pre_submit(options) {rule} end")
        self.mete("reload") if self.daemon else self.serve(
            cluster=f"{NODE}submit_filter: filter.lua\n", gpus=4)
        return self.mete("submit", *arguments, status=status).stderr

    def test_a_filter_reads_options_as_under_slurm(self):
        rule = ('for name in ("gres wrap hold uid ntasks ntasks-per-node mem-per-cpu mail-type '
                'gpus"):gmatch("%S+") do seen = (seen or "") .. " " .. '
                'tostring(options[name]) end print(seen)')
        uid = os.geteuid()
        self.assertIn(f"gres/gpu:2 echo set {uid} 1 -2 nil NONE 2\n",
                      self.filtered(rule, "--gres=gpu:2", "-H", "--wrap", "echo"))
        self.script("-n2 --ntasks-per-node=2 --mem-per-cpu=2048 --mail-type=END")
        self.assertIn(f"nil nil nil {uid} 2 2 2G END 1\n", self.filtered(rule, "job.sh"))

    def test_a_client_cannot_misstate_what_the_daemon_knows(self):
        self.filtered('print(options.uid, options.time, options.gpus)', "true")
        answer = self.offer("true", options={"uid": "12345", "time": "1", "gpus": "0"})
        self.assertIn(f"{os.geteuid()} nil 1", answer["warnings"][0])

    def test_a_filter_is_told_what_it_lacks(self):
        for rule, name in ('io.open("x")', "io"), ('os.execute("x")', "os.execute"):
            self.assertIn(f"filter.lua:1: filters have no `{name}`",
                          self.filtered(rule, "true", status=2))
