"""The scripts' package installer, on a PATH that holds only stand-ins for the system's tools."""
import shutil
import subprocess

from harness import ROOT, MeteTest


class InstallerTest(MeteTest):
    def stand_in(self, name, body):
        self.write(name, f"#!/bin/sh\n{body}\n").chmod(0o755)

    def require(self, user_id, status=0):
        """Asks for one program that is present and one that is not."""
        self.stand_in("id", f"echo {user_id}")
        self.stand_in("present", "")
        (self.folder / "env").symlink_to(shutil.which("env"))
        self.write("calls", "")
        done = subprocess.run(
            [shutil.which("bash"), "-euc", 'source "$0"; require present absent',
             ROOT / "scripts/common.sh"], stdin=subprocess.DEVNULL,
            cwd=self.folder, env={"PATH": str(self.folder)}, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr, (self.folder / "calls").read_text()

    def test_root_updates_and_installs_only_what_is_missing(self):
        self.stand_in("apt-get", 'echo "$*" >>calls')
        said, calls = self.require(user_id=0)
        self.assertIn("Installing with apt-get, as root: absent\n", said)
        self.assertRegex(calls, r"^.* update\n.* install -y --no-install-recommends absent\n$")

    def test_others_go_through_sudo(self):
        self.stand_in("apt-get", "exit 1")
        self.stand_in("sudo", 'echo "sudo $*" >>calls')
        self.assertRegex(self.require(user_id=1000)[1], r"sudo .*apt-get .* install .* absent\n")

    def test_a_failed_installation_lists_the_packages(self):
        self.stand_in("apt-get", "exit 100")
        self.assertIn("Debian names: absent\n", self.require(user_id=0, status=2)[0])

    def test_other_systems_get_the_list(self):
        self.assertIn("Debian names: absent\n", self.require(user_id=0, status=2)[0])
