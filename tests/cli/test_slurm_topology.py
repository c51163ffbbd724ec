"""Topologies on a real controller: listing them, and pinning a job across blocks."""
import re
import unittest

from live_harness import ANN
from slurm_cluster import gate_files
from slurm_harness import SlurmTest

BLOCKS = """\
BlockName=b1 Nodes=n[1-2]
BlockName=b2 Nodes=n4,n3
BlockName=odd Nodes=n[5-7]
BlockName=b4 Nodes=n[8-9]
BlockName=b5 Nodes=n[10-11]
"""

TREE = """\
SwitchName=top Switches=mid[1-2]
SwitchName=mid2 Switches=leaf3 LinkSpeed=400
SwitchName=leaf2 Nodes=n[4-6],n9 LinkSpeed=100
SwitchName=leaf1 Nodes=n3,n[1-2]
SwitchName=mid1 Switches=leaf2,leaf1
SwitchName=leaf3 Nodes=n[7-8,10-11]
"""


class TopologyTest(SlurmTest):
    nodes, rack, accounts = 11, None, None

    def compare(self, plugin, topology):
        conf = self.slurm.conf.read_text().partition("TopologyPlugin")[0]
        self.slurm.conf.write_text(f"{conf}TopologyPlugin=topology/{plugin}\n")
        (self.slurm.folder / "topology.conf").write_text(topology)
        self.slurm.restart_controller()
        self.maxDiff = None
        self.assertEqual(self.mete("topology", "show", self.slurm.conf).stdout,
                         self.slurm_command("scontrol", "show", "topology"))

    def test_a_tree(self):
        self.compare("tree", TREE)

    def test_blocks(self):
        if self.slurm.release < (24, 11):
            raise unittest.SkipTest("Slurm lists groups of blocks from 24.11 on")
        for sizes in ("", "BlockSizes=2", "BlockSizes=2,4,8", "BlockSizes=2,8", "BlockSizes=1,4"):
            with self.subTest(sizes):
                self.compare("block", f"{BLOCKS}{sizes}\n")


class SegmentTest(SlurmTest):
    """Blocks are Slurm's where it has them, and else only mete's."""

    nodes, rack, accounts = 12, None, None

    @classmethod
    def files(cls):
        racks = "".join(f"BlockName=r{n} Nodes=n[{n}-{n + 3}]\n" for n in (1, 5, 9))
        return {**gate_files(), "topology.conf": f"{racks}BlockSizes=4\n"}

    def test_a_segmented_job_is_pinned_across_three_blocks(self):
        if self.slurm.has_blocks:
            with self.slurm.conf.open("a") as conf:
                conf.write("TopologyPlugin=topology/block\n")
            self.slurm.restart_controller()
        self.state = self.slurm.mete_state
        self.socket = self.state / "mete.sock"
        self.slurm_command("scontrol", "update", "NodeName=n2", "State=DRAIN", "Reason=test")
        self.serve(cluster=f"slurm_conf: {self.slurm.conf}\n"
                           f"topology: {self.slurm.folder}/topology.conf\n")
        job = int(self.mete("submit", "--gpus=36", "--segment=3", "--wrap",
                            "until [ -e go ]; do sleep 0.1; done", user=ANN).stdout)
        self.await_state(job, "RUNNING")
        given = self.nodes_of(job)
        self.assertEqual([(int(name[1:]) - 1) // 4 for name in given], [0, 0, 0, 1, 1, 1, 2, 2, 2])
        record = self.slurm_command("scontrol", "--details", "show", "job", job)
        if self.slurm.has_blocks:
            self.assertIn("SegmentSize=3", record)
        # The pin names the planned nodes, or else all the others.
        key = "ExcNodeList" if self.slurm.has_blocks else "ReqNodeList"
        pin = re.search(rf" {key}=(n\[\S+)", record).group(1)
        pinned = set(self.slurm_command("scontrol", "show", "hostnames", pin).split())
        planned = set(self.slurm.node_states()) - pinned if self.slurm.has_blocks else pinned
        self.assertEqual(set(given), planned)
