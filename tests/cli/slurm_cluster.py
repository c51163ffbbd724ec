"""A real Slurm cluster of invented nodes, private to this process, for tests and benchmarks.

    with SlurmCluster(nodes=8) as slurm:
        slurm.run("sbatch", "--gpus=2", "--wrap=hostname", user="daemon")

While it is up, this process is in the cluster's network namespace and has its SLURM_CONF, so
neither it nor anything that it starts can reach another Slurm. The daemons and their jobs share a
process namespace whose first process reads a pipe from this one: however this process ends, the
kernel then ends them all. A job's own idea of its pid therefore means nothing outside.
"""
import ctypes
import os
import pwd
import re
import shutil
import signal
import stat
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

PATIENCE = 120
GPUS, CPUS, MEMORY_MIB = 4, 8, 8000  # of each node
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
PROGRAMS = ("slurmctld", "slurmd", "slurmdbd", "sbatch", "munged", "mariadbd",
            "my_print_defaults", "ip", "unshare", "nsenter")
NAMESPACES = ("--net", "--uts", "--pid", "--mount-proc", "--fork")

# Slurm resolves names with AI_ADDRCONFIG, to which a lone 127.0.0.1 means that there is no IPv4.
# The shell stays, to collect the orphans that slurmd makes.
FIRST_PROCESS = """ip link set lo up; ip address add 127.0.0.2/8 dev lo
echo localhost >/proc/sys/kernel/hostname; echo ready; cat; exit"""

# The nodes share one machine: each has its own port and paths, none may make a control group, and
# Slurm is told to believe their invented sizes.
SLURM_CONF = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
SlurmdSpoolDir={folder}/spool/%n
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
ReturnToService=2
KillWait=2
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=100
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
GresTypes=gpu
NodeName=DEFAULT CPUs={cpus} RealMemory={memory} Gres=gpu:{gpus}
{nodes}
PartitionName=gpu Nodes=ALL Default=YES MaxTime=INFINITE State=UP
"""

ACCOUNTING_CONF = """\
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePass={folder}/munge.socket
AccountingStorageEnforce=associations,limits,qos
AccountingStorageTRES=gres/gpu
AccountingStoreFlags=job_comment
"""

SLURMDBD_CONF = """\
AuthInfo=socket={folder}/munge.socket
DbdHost=localhost
DbdAddr=127.0.0.1
SlurmUser=root
PidFile={folder}/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
"""


def find(program: str) -> str | None:
    return shutil.which(program, path=f"{os.environ.get('PATH', '')}:{SYSTEM_PATH}")


def obstacle() -> str | None:
    """Why no cluster can be started here, if none can."""
    if os.geteuid() != 0:
        return "only root can start a Slurm cluster"
    if missing := [program for program in PROGRAMS if not find(program)]:
        return f"a Slurm cluster needs {', '.join(missing)}"
    trial = subprocess.run(["unshare", *NAMESPACES, "true"], capture_output=True, text=True)
    if trial.returncode:
        return f"a private Slurm cluster needs namespaces ({trial.stderr.strip()})"
    return None


def installed_release() -> tuple[int, int]:
    text = subprocess.check_output([str(find("slurmd")), "-V"], text=True)
    year, month = re.findall(r"\d+", text)[:2]
    return int(year), int(month)


def gate_files() -> dict[str, str]:
    """mete's gate as it is shipped, for a daemon whose state is in the cluster's `mete_state`."""
    packaging = Path(__file__).resolve().parents[2] / "packaging"
    return {name: re.sub("/etc/slurm|/var/lib", "@FOLDER@", (packaging / name).read_text())
            for name in ("job_submit.lua", "mete_gate.lua")}


def child_of(pid: int) -> int | None:
    for entry in Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(entry.read_text().rpartition(")")[2].split()[1]) == pid:
                return int(entry.parent.name)
        except (OSError, IndexError):
            continue
    return None


def join_namespace(descriptor: int) -> None:
    if ctypes.CDLL(None, use_errno=True).setns(descriptor, 0):
        raise OSError(ctypes.get_errno(), "setns")


class SlurmCluster:
    """Nodes n1, n2... in the partition `gpu`.

    `accounts` maps each account to its users, whose default is the first that lists them; without
    it there is no slurmdbd. `rack` nodes in a row make a rack: a block where Slurm has blocks, and
    else a leaf switch. `settings` ends slurm.conf, and `files` are written beside it, with
    its folder in place of @FOLDER@. `hardware` ends the lines of the nodes that it names.
    """

    def __init__(self, nodes: int = 8, rack: int | None = None, settings: str = "",
                 accounts: Mapping[str, Sequence[str]] | None = None,
                 files: Mapping[str, str] | None = None, parent: str | None = None,
                 hardware: Mapping[str, str] | None = None) -> None:
        self.nodes, self.rack, self.settings = nodes, rack, settings
        self.accounts, self.files, self.parent = accounts, files or {}, parent
        self.hardware = hardware or {}
        self.release = installed_release()
        self.has_blocks = self.release >= (24, 5)
        self.daemons: dict[str, subprocess.Popen[bytes]] = {}
        self.undo = ExitStack()

    def __enter__(self) -> "SlurmCluster":
        try:
            self.folder = Path(self.undo.enter_context(
                tempfile.TemporaryDirectory(prefix="mete-slurm-", dir=self.parent)))
            self.conf = self.folder / "slurm.conf"
            self.mete_state = self.folder / "mete"
            self.write_files()
            self.enter_namespaces()
            self.start_daemons()
        except BaseException:
            self.undo.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.undo.close()

    def racks(self) -> list[str]:
        size = self.rack or self.nodes
        return [f"n[{first}-{min(first + size - 1, self.nodes)}]"
                for first in range(1, self.nodes + 1, size)]

    def block_topology(self) -> str:
        """The racks as the text of a topology.conf, whether or not this Slurm could read it."""
        lines = [f"BlockName=rack{n} Nodes={hosts}\n" for n, hosts in enumerate(self.racks(), 1)]
        return "".join(lines) + f"BlockSizes={self.rack or self.nodes}\n"

    def tree_topology(self) -> str:
        lines = [f"SwitchName=rack{n} Nodes={hosts}\n" for n, hosts in enumerate(self.racks(), 1)]
        return "".join(lines) + f"SwitchName=spine Switches=rack[1-{len(lines)}]\n"

    def write_files(self) -> None:
        folder = self.folder
        folder.chmod(0o755)
        for name in ("state", "spool", "database", "log", "jobs"):
            (folder / name).mkdir()
        (folder / "jobs").chmod(0o1777)
        # A GPU must have a device file, but nothing opens it.
        for index in range(GPUS):
            os.mknod(folder / f"gpu{index}", stat.S_IFCHR | 0o666, os.stat("/dev/null").st_rdev)
        conf = SLURM_CONF + (ACCOUNTING_CONF if self.accounts else "")
        nodes = "\n".join(
            f"NodeName=n{number} NodeHostname=localhost NodeAddr=127.0.0.1 Port={7000 + number} "
            f"{self.hardware.get(f'n{number}', '')}" for number in range(1, self.nodes + 1))
        conf = conf.format(folder=folder, nodes=nodes, cpus=CPUS, memory=MEMORY_MIB, gpus=GPUS)
        files = {"gres.conf": f"Name=gpu File={folder}/gpu[0-{GPUS - 1}]\n",
                 "slurmdbd.conf": SLURMDBD_CONF.format(folder=folder),
                 "munge.key": os.urandom(64).hex()}
        if self.release >= (24, 11):
            files["cgroup.conf"] = "CgroupPlugin=disabled\n"
        if self.rack:
            conf += f"TopologyPlugin=topology/{'block' if self.has_blocks else 'tree'}\n"
            files["topology.conf"] = (self.block_topology() if self.has_blocks
                                      else self.tree_topology())
        if "job_submit.lua" in self.files:
            conf += "JobSubmitPlugins=lua\n"
        for name, text in {"slurm.conf": f"{conf}{self.settings}\n", **files, **self.files}.items():
            (folder / name).write_text(text.replace("@FOLDER@", str(folder)))
            secret = name in ("slurmdbd.conf", "munge.key")
            (folder / name).chmod(0o600 if secret else 0o755 if text.startswith("#!") else 0o644)

    def enter_namespaces(self) -> None:
        self.undo.callback(lambda: [daemon.wait() for daemon in self.daemons.values()])
        keeper = self.undo.enter_context(subprocess.Popen(
            ["unshare", *NAMESPACES, "sh", "-ec", FIRST_PROCESS], env={"PATH": SYSTEM_PATH},
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True))
        if not keeper.stdout or not keeper.stdout.readline():
            raise RuntimeError("the cluster's namespaces could not be set up")
        self.first_process = child_of(keeper.pid)
        for kind in ("net", "uts"):
            outer = self.undo.enter_context(open(f"/proc/self/ns/{kind}"))
            with open(f"/proc/{self.first_process}/ns/{kind}") as inner:
                join_namespace(inner.fileno())
            self.undo.callback(join_namespace, outer.fileno())
        self.undo.callback(os.environ.update, dict(os.environ))
        self.undo.callback(os.environ.clear)
        for name in list(os.environ):
            if re.match("(SLURM|SBATCH|SRUN|SALLOC|SQUEUE|SINFO|SACCT|SCANCEL|SCONTROL)_", name):
                del os.environ[name]
        os.environ.update(SLURM_CONF=str(self.conf), METE_SOCKET=str(self.mete_state / "mete.sock"))

    def start(self, name: str, program: str, *arguments: str) -> None:
        """Starts a daemon in the foreground, among the cluster's processes."""
        with (self.folder / "log" / name).open("ab") as log:
            self.daemons[name] = subprocess.Popen(
                ["nsenter", f"--target={self.first_process}", "--pid", "--mount",
                 str(find(program)), *arguments],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)

    def end(self, name: str, how: signal.Signals = signal.SIGKILL) -> None:
        """Ends one daemon: `slurmctld`, or a node by its name."""
        entry = self.daemons.pop(name)
        if pid := child_of(entry.pid):
            os.kill(pid, how)
        entry.wait(PATIENCE)

    def log(self, name: str = "slurmctld") -> str:
        return (self.folder / "log" / name).read_text(errors="replace")

    def wait_for(self, condition: Callable[[], object], what: str) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            for name, daemon in self.daemons.items():
                if daemon.poll() is not None:
                    raise RuntimeError(f"{name} ended:\n{self.log(name)[-2000:]}")
            if time.monotonic() > deadline:
                raise RuntimeError(f"gave up waiting for {what}")
            time.sleep(0.05)

    def await_port(self, port: int, what: str) -> None:
        """Asks the kernel, because Slurm's clients try again only after seconds."""
        listening = re.compile(rf":{port:04X} 0+:0000 0A ")
        self.wait_for(lambda: listening.search(Path("/proc/self/net/tcp").read_text()), what)

    def start_daemons(self) -> None:
        folder = self.folder
        self.start("munged", "munged", "--foreground", "--force", f"--key-file={folder}/munge.key",
                   f"--socket={folder}/munge.socket", f"--pid-file={folder}/munged.pid",
                   f"--seed-file={folder}/munge.seed")
        self.wait_for((folder / "munge.socket").exists, "munged")
        if self.accounts:
            self.start_accounting(self.accounts)
        self.start_controller()
        for number in range(1, self.nodes + 1):
            self.start_node(f"n{number}")
        self.await_idle()

    def start_accounting(self, accounts: Mapping[str, Sequence[str]]) -> None:
        hasty = ["--no-defaults", "--user=root", f"--datadir={self.folder}/database",
                 "--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0",
                 "--innodb-file-per-table=0", "--debug-no-sync", f"--tmpdir={self.folder}"]
        self.run("mariadb-install-db", *hasty, "--skip-test-db", "--skip-name-resolve")
        # slurmdbd would make its database after a failed connection, which MariaDB 11 cannot reuse.
        (self.folder / "database/slurm_acct_db").mkdir()
        # It needs no passwords, since only this namespace reaches it.
        self.start("mariadbd", "mariadbd", *hasty, "--skip-grant-tables",
                   "--bind-address=127.0.0.1", f"--socket={self.folder}/database/socket")
        self.await_port(3306, "MariaDB")
        self.start("slurmdbd", "slurmdbd", "-D")
        self.await_port(6819, "slurmdbd")
        self.sacctmgr("add", "cluster", "test")
        self.sacctmgr("add", "account", ",".join(accounts))
        for account, users in accounts.items():
            if users:
                self.sacctmgr("add", "user", ",".join(users), f"account={account}")

    def start_controller(self) -> None:
        """Starts slurmctld with whatever state it last saved, and waits until it answers."""
        self.start("slurmctld", "slurmctld", "-D")
        self.await_port(6817, "slurmctld")
        self.wait_for(lambda: "UP" in self.run("scontrol", "ping", check=False).stdout, "slurmctld")

    def kill_controller(self) -> None:
        """Ends slurmctld as a crash would."""
        self.end("slurmctld")

    def restart_controller(self) -> None:
        """Restarts slurmctld in good order, so that it reads slurm.conf again."""
        self.end("slurmctld", signal.SIGTERM)
        self.start_controller()

    def save_jobs(self) -> Callable[[], None]:
        """Returns a crash of slurmctld that takes its jobs back to this moment. A real kill takes
        them back to its last save, whose time no test can choose."""
        state = self.folder / "state/job_state"
        self.end("slurmctld", signal.SIGTERM)
        saved = state.read_bytes()
        self.start_controller()

        def go_back() -> None:
            self.end("slurmctld", signal.SIGTERM)
            state.write_bytes(saved)
            self.start_controller()
        return go_back

    def start_node(self, name: str) -> None:
        (self.folder / "spool" / name).mkdir(exist_ok=True)
        self.start(name, "slurmd", "-D", "-N", name)

    def node_states(self) -> dict[str, str]:
        rows = self.run("sinfo", "--noheader", "--Node", "--format=%N %t").stdout.splitlines()
        return {row.split()[0]: row.split()[1] for row in rows}

    def await_idle(self) -> None:
        self.wait_for(lambda: set(self.node_states().values()) == {"idle"}, "every node to be idle")

    def run(self, *command: object, user: str | None = None, check: bool = True,
            stdin: str = "", cwd: Path | None = None) -> "subprocess.CompletedProcess[str]":
        """Runs a command as root or as `user`. With `check`, its failure is an error."""
        entry = pwd.getpwnam(user or "root")
        words = [str(word) for word in command]
        done = subprocess.run(words, cwd=cwd or self.folder / "jobs", input=stdin,
                              user=entry.pw_uid, group=entry.pw_gid, extra_groups=[],
                              capture_output=True, encoding="utf-8", timeout=PATIENCE)
        if check and done.returncode:
            raise AssertionError(f"{words} exited {done.returncode}: {done.stderr}{done.stdout}")
        return done

    def sacctmgr(self, *words: str) -> str:
        return self.run("sacctmgr", "--immediate", *words).stdout

    def clear(self) -> None:
        """Cancels every job and reservation, and puts every node back in service."""
        if "slurmctld" not in self.daemons:
            self.start_controller()
        self.wait_for(self.cancel_jobs, "the jobs to end")
        reservations = self.run("scontrol", "--oneliner", "show", "reservation").stdout
        for name in re.findall(r"^ReservationName=(\S+)", reservations, re.MULTILINE):
            self.run("scontrol", "delete", f"ReservationName={name}")
        for name, state in self.node_states().items():
            if name not in self.daemons:
                self.start_node(name)
            if state != "idle":
                self.run("scontrol", "update", f"NodeName={name}", "State=RESUME", check=False)
        self.await_idle()

    def cancel_jobs(self) -> bool:
        """Whether there was none left."""
        jobs = set(self.run("squeue", "--noheader", "--all", "--format=%F").stdout.split())
        if jobs:
            self.run("scancel", *jobs, check=False)
        return not jobs


if __name__ == "__main__":
    # For scripts/test: prints the obstacle, if there is one.
    print(obstacle() or "", end="")
