"""Topologies on a real controller: listing them, and pinning a job across blocks."""
import re
import unittest

from live_harness import ANN, until
from slurm_cluster import installed_release, obstacle
from slurm_harness import ControlTest, SlurmTest, blocked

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
        # mete prints a leaf's nodes as they were written, which Slurm 26.05 no longer does.
        folded = TREE.replace("n[4-6],n9", "n[4-6,9]").replace("n3,n[1-2]", "n[1-3]")
        self.compare("tree", TREE if self.slurm.release < (25, 5) else folded)

    def test_blocks(self):
        if self.slurm.release < (24, 11):
            raise unittest.SkipTest("Slurm lists groups of blocks from 24.11 on")
        for sizes in ("", "BlockSizes=2", "BlockSizes=2,4,8", "BlockSizes=2,8", "BlockSizes=1,4"):
            with self.subTest(sizes):
                self.compare("block", f"{BLOCKS}{sizes}\n")


class SegmentTest(ControlTest):
    """Three blocks of four nodes, which are Slurm's where it has blocks, and else only mete's."""

    nodes, rack, accounts = 12, 4, None

    def test_a_segmented_job_is_pinned_across_three_blocks(self):
        # With three nodes left in each block, Slurm accepts this only if it is told the segment.
        self.scontrol("update", "NodeName=n[2,5,12]", "State=DRAIN", "Reason=spare")
        self.take_control()
        job = int(self.mete("submit", "--gpus=24", "--segment=2", "--wrap", blocked(),
                            user=ANN).stdout)
        self.await_runs(job)
        given = self.nodes_of(job)
        self.assertEqual([(int(name[1:]) - 1) // 4 for name in given], [0, 0, 1, 1, 2, 2])
        # The pin names the planned nodes, or else all the others.
        key = "ExcNodeList" if self.slurm.has_blocks else "ReqNodeList"
        pin = re.search(rf" {key}=(n\[\S+)", self.scontrol("show", "job", job)).group(1)
        pinned = set(self.scontrol("show", "hostnames", pin).split())
        planned = set(self.slurm.node_states()) - pinned if self.slurm.has_blocks else pinned
        self.assertEqual(set(given), planned)

    def test_a_segment_that_only_slurm_is_told_of_strands_no_job(self):
        if not self.slurm.has_blocks:
            raise unittest.SkipTest("this release has no --segment")
        self.scontrol("update", "NodeName=n[2,5,12]", "State=DRAIN", "Reason=spare")
        self.take_control()
        # Unless it knows the segment, mete takes whole blocks. That suits only the first job.
        for nodes, segment in [(9, 3), (6, 2)]:
            job = self.sbatch("true", "--gpus-per-node=4", f"-N{nodes}", f"--segment={segment}")
            self.await_state(job, "COMPLETED")

    def test_a_job_that_owns_its_blocks_is_charged_for_them_and_left_alone(self):
        if self.slurm.release < (24, 11):
            raise unittest.SkipTest("this release has no --exclusive=topo")
        self.take_control()
        owner = self.sbatch(blocked(), "--gpus=1", "--exclusive=topo", "--nodelist=n2")
        self.await_runs(owner)
        others = [self.sbatch(blocked(), "--gpus-per-node=4") for _ in range(9)]
        for job in others[:8]:
            self.await_runs(job)
        self.await_surveys(3)
        self.assertEqual(self.job(others[8])["runs"], [])
        self.assertNotIn("could not be started", self.log.read_text())

    def test_segments_are_spread_as_sbatch_asks(self):
        if self.slurm.release < (25, 11):
            raise unittest.SkipTest("this release has no --spread-segments")
        self.take_control()
        job = self.sbatch(blocked(), "--gpus-per-node=4", "-N4", "--segment=2", "--spread-segments")
        self.await_runs(job)
        self.assertEqual(len({(int(name[1:]) - 1) // 4 for name in self.nodes_of(job)}), 2)
        self.assertNotIn("could not be started", self.log.read_text())


TWO_TOPOLOGIES = """\
- topology: plain
  cluster_default: true
  flat: true
- topology: east
  block:
    block_sizes: [2]
    blocks: [{block: b1, nodes: "n[1-2]"}, {block: b2, nodes: "n[3-4]"}]
- topology: west
  block:
    block_sizes: [2]
    blocks: [{block: b1, nodes: "n[5-6]"}, {block: b2, nodes: n7}]
"""


class PartitionTopologyTest(ControlTest):
    nodes, rack, accounts = 8, None, None
    hardware = {"n8": "Topology=west:b2"}
    settings = """\
PartitionName=east Nodes=n[1-4] Topology=east
PartitionName=west Nodes=n[5-8] Topology=west"""

    @classmethod
    def files(cls):
        return {**super().files(), "topology.yaml": TWO_TOPOLOGIES}

    @classmethod
    def setUpClass(cls):
        if not obstacle() and installed_release() < (25, 5):
            raise unittest.SkipTest("this release has one topology for the whole cluster")
        super().setUpClass()

    def test_each_partition_keeps_to_its_own_blocks(self):
        self.scontrol("update", "NodeName=n[1,5]", "State=DRAIN", "Reason=spare")
        self.serve()
        until(self.gate.exists, "the gate to close")
        for partition, block in [("east", "n[3-4]"), ("west", "n[7-8]")]:
            job = self.sbatch(blocked(), "--gpus-per-node=4", "-N2", f"--partition={partition}")
            self.assertEqual(self.await_runs(job), [block])
        self.assertNotIn("could not be started", self.log.read_text())
