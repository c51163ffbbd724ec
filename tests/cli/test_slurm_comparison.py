"""The same scripts and commands under a real Slurm, and under mete with `mete slurm-commands`.

Ids, host names and folders are replaced by words. Every other difference must be one that
docs/reference/jobs.md lists.
"""
import os
import re
import socket
import unittest

from harness import ROOT
from sbatch_harness import NODE, SbatchTest
from slurm_cluster import SYSTEM_PATH, SlurmCluster, installed_release, obstacle

MANUAL = (ROOT / "docs/reference/jobs.md").read_text()
DIFFERENCES = MANUAL[MANUAL.index("## Differences from Slurm"):]
LISTED = re.compile("|".join(name.replace("*", ".*")
                             for name in re.findall(r"`(SLURM[\w*]+)`", DIFFERENCES)))

SCRIPTS = {
    "plain": "#SBATCH --mem=100\nenv >plain.env; echo out; echo err >&2",
    "array": "#SBATCH -a 2-6:2 -J seeds -c 2 --gres=gpu:1 --mem 1G -t 5 -o array-%a.log\n"
             "env >array-$SLURM_ARRAY_TASK_ID.env; echo $SLURM_ARRAY_TASK_ID",
    "tasks": "#SBATCH --ntasks-per-node=2 -c 1 --gpus-per-task=2 --mem-per-cpu=50\n"
             "#SBATCH -o %x.log -e %x.err\n"
             "env >tasks.env; srun sh -c 'env >task-$SLURM_PROCID.env'\n"
             "srun -o step-%s-%t.log sh -c 'echo $SLURM_LOCALID $CUDA_VISIBLE_DEVICES'\n"
             "srun -l echo x | sort; srun -n1 sh -c 'echo $SLURM_NTASKS'\n"
             "srun -n 3 true 2>/dev/null || echo refused\n"
             "srun sh -c 'exit $((SLURM_PROCID + 2))' 2>/dev/null",
    "per-gpu": "#SBATCH -N 1-1 -G 2 --cpus-per-gpu=2 --mem-per-gpu=60 -D inner\n"
               "#SBATCH --export=ALL,A=1 --open-mode=append -o ../kept.log\n"
               "env >../per-gpu.env; echo $A $1 ${PWD##*/}",
}

# Slurm's srun may exit before the controller hears that its step is over, and the next then waits.
WAITED_FOR_A_STEP = re.compile(r"(?m)^srun: (Job \d+ step creation|Step created for job) .*\n")

FIELDS = "JobID,JobName,State,ExitCode,Timelimit,AllocCPUS,NNodes,ReqMem,User,AllocTRES"
SESSION = f"""
submit() {{ id=$(sbatch --parsable "${{@:2}}"); echo $1 $id >>ids; }}
show() {{ echo "$ $1"; "$@" 2>/dev/null; echo "status $?"; }}
mkdir inner; echo before >kept.log
# One at a time, since the GPUs that a job gets depend on what else is running.
for name in {' '.join(SCRIPTS)}; do
    submit $name -t 9 $name.sh word
    until [ -z "$(squeue -h)" ]; do sleep 0.2; done
done
all=$(cut -d' ' -f2 ids | paste -sd,)
until [ $(sacct -nX -j $all -o State | grep -cE 'COMPLETED|FAILED') = 6 ]; do sleep 0.2; done
for job in ${{all//,/ }}; do
    show sacct -X -P -j $job -o {FIELDS}
    show sacct -X -j $job -o JobName%20,State%-12,ExitCode,Timelimit,User
done
submit runner -J a-long-name -t 1-02:03:00 -c 2 --gres=gpu:2 --mem 2G --wrap 'sleep 600'; runner=$id
submit waiter -d afterok:$runner --comment note --mem 10 -t 90 --wrap true; waiter=$id
submit held -H -a 0-3,7 --mem 10 -t 5 --wrap true; held=$id
until [ "$(squeue -h -j $runner -o %t)$(squeue -h -j $waiter -o %r)" = RDependency ]; do
    sleep 0.2
done
for job in $runner $waiter $held; do
    show squeue -j $job -o '%i|%.8j|%8u|%t|%T|%r|%l|%C|%D|%m|%k|%K|%Z'
    show squeue -j $job -O name:.12,state,timelimit:5x
done
show squeue -t CF
show squeue -h -r -j $held -o %K
show squeue -j 9999
scontrol update JobId=$waiter TimeLimit=30 JobName=renamed
scontrol -o show job $waiter | tr ' ' '\\n' |
    grep -E '^(JobName|JobState|TimeLimit|Restarts|ExitCode|UserId|WorkDir|StdIn)='
show scontrol show hostnames 'gpu[08-10]'
show sinfo -o '%.5a %.10l %.6D %.6t %T %c %m %G %C %F'
show scancel 9999
show scancel $waiter $held $runner
"""


class Comparison(SbatchTest):
    maxDiff = None

    def observe(self, name, env, hosts):
        """Runs the session in a new folder, and returns all that it printed and left behind."""
        folder = self.folder / name
        folder.mkdir()
        for script, lines in SCRIPTS.items():
            (folder / f"{script}.sh").write_text(f"#!/bin/bash\n{lines}\n")
        self.write("session.sh", SESSION)
        printed = self.shell(f"cd {name}; bash ../session.sh", env=env, timeout=240).stdout
        ids = {number: word for word, number in
               map(str.split, (folder / "ids").read_text().splitlines())}

        def plain(text):
            text = WAITED_FOR_A_STEP.sub("", text).replace(str(folder), "FOLDER")
            return re.sub(rf"\b({'|'.join(map(re.escape, hosts))})\b", "HOST", text)

        def named(match):
            return match[1] + ids.get(match[2], match[2])

        def variables(text):
            found = dict(line.split("=", 1) for line in text.splitlines()
                         if line.startswith("SLURM"))
            self.assertEqual(found["SLURM_JOB_ID"], found["SLURM_JOBID"])
            if "SLURM_ARRAY_JOB_ID" in found:
                found["SLURM_JOB_ID"] = found["SLURM_JOBID"] = found["SLURM_ARRAY_JOB_ID"]
            return {key: ids[value] if re.search("JOB_?ID", key) else value
                    for key, value in found.items() if not LISTED.fullmatch(key)}

        seen = {"printed": re.sub(r"(?m)^()(\d+)(?=[|_])", named, plain(printed)).splitlines()}
        for path in folder.iterdir():
            if path.suffix in (".env", ".log", ".err", ".out"):
                text = plain(path.read_text())
                seen[re.sub(r"(slurm-)(\d+)", named, path.name)] = (
                    variables(text) if path.suffix == ".env" else text)
        # Slurm writes here that the job was cancelled.
        seen.pop("slurm-runner.out", None)
        return seen

    def test_both_give_the_same(self):
        if reason := obstacle():
            raise unittest.SkipTest(reason)
        if installed_release() != (22, 5):
            raise unittest.SkipTest("mete's commands follow those of Slurm 22.05")
        self.serve(cluster=NODE, gpus=4)
        for program in "cut", "echo", "paste", "tr":
            (self.folder / "programs" / program).symlink_to(f"/usr/bin/{program}")
        ours = self.observe("mete", {}, [socket.gethostname().split(".")[0]])
        with SlurmCluster(nodes=1, accounts={"lab": ["root"]}):
            real = {"PATH": SYSTEM_PATH, "SLURM_CONF": os.environ["SLURM_CONF"]}
            theirs = self.observe("slurm", real, ["n1", "localhost"])
        self.assertCountEqual(ours, theirs)
        self.assertGreater(len(theirs["task-1.env"]), 30)
        for name in theirs:
            with self.subTest(name):
                self.assertEqual(ours[name], theirs[name])
