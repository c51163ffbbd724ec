"""`mete topology show` prints what a real controller does."""
import unittest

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
