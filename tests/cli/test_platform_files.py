"""A platform file's notes reach the results, and the files that it names are saved with them."""
import os
import shutil

from support import CliTest, contents, parse_csv

STUDY = """\
ranks = 2
[workload]
pattern = "pingpong"
bytes = 1000000
iterations = 1
warmup = 0
[platform]
topology = "site/p.xml"
network = ["packet", "flow"]
"""

PLATFORM = """\
<platform version="4.1">
  <config><prop id="smpi/os" value="0:1e-6:0"/></config>
  <zone id="z" routing="Full">
    <host id="a" speed="1Gf" state_file="traces/off.txt"/><host id="b" speed="1Gf"/>
    <link id="l" bandwidth="1GBps" latency="1us" bandwidth_file="{}"/>
    <route src="a" dst="b"><link_ctn id="l"/></route>
  </zone>
</platform>
"""


class PlatformFileTest(CliTest):
    def setUp(self):
        super().setUp()
        self.write(STUDY)
        self.write_site("../slow.txt")

    def write_site(self, name_of_trace):
        self.write(PLATFORM.format(name_of_trace), "site/p.xml")
        self.write("0.001 0\n", "site/traces/off.txt")
        self.write("0 1e7\n", "slow.txt")

    def test_notes_are_shown_once_and_stay_with_the_rows(self):
        done = self.pollab("run", "study.toml", "--out", "out", "--format", "csv")
        for note in "p.xml:2: ignored smpi/os", "p.xml:4: ignored state_file":
            self.assertEqual(done.stderr.count(note), 1, done.stderr)
            for row in parse_csv(done.stdout):
                self.assertIn(note, row["note"])
        self.assertIn("ignored smpi/os", self.pollab("run", "out", "--out", "out",
                                                     "--resume").stderr)

    def test_a_key_of_the_built_in_links_is_said_to_have_no_effect(self):
        said = self.pollab("run", "study.toml", "--set", "platform.link_latency=9us").stderr
        self.assertRegex(said, "platform.link_latency.* no effect")

    def test_the_folder_alone_repeats_the_run(self):
        for name in "../slow.txt", self.folder / "slow.txt":
            self.write_site(name)
            first = self.rows("study.toml", "--out", "out", "--force")
            for row in first:
                self.assertAlmostEqual(float(row["time_us"]), 100_000, delta=500)
            shutil.rmtree(self.folder / "site")
            self.write("0 1e8\n", "slow.txt")
            self.assertEqual(self.rows("out"), first)
            self.assertEqual((self.folder / "out/inputs/1/traces/off.txt").read_text(), "0.001 0\n")

    def test_rows_of_two_traces_are_not_mixed(self):
        self.pollab("run", "study.toml", "--out", "one", "--shard", "1/2")
        self.write("0 1e8\n", "slow.txt")
        self.pollab("run", "study.toml", "--out", "two", "--shard", "2/2")
        self.assert_refused(["merge", "one", "two", "--out", "both"], "p.xml names differs")
        self.assertIn("p.xml has changed", self.pollab("run", "one").stderr)

    def test_submit_saves_what_its_shards_need_or_refuses(self):
        sbatch = self.folder / self.write("#!/bin/sh\necho 1\n", "bin/sbatch")
        sbatch.chmod(0o755)
        submit = ["submit", "study.toml", "--shards", 2, "--out"]
        self.pollab(*submit, "out", env={"PATH": f"{sbatch.parent}:{os.environ['PATH']}"})
        self.assertIn(b"0 1e7\n", contents(self.folder / "out").values())

        self.write_site("absent.txt")
        self.assert_refused([*submit, "other", "--dry-run"], "p.xml:5", "absent.txt")
        self.write(PLATFORM.format("").replace('"Full"', '"Cluster"'), "site/p.xml")
        self.assert_refused([*submit, "other", "--dry-run"], "SimGrid rejects", "p.xml")
