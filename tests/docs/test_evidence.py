"""scripts/evidence, on a copy of the pages, with the program in $POLLAB_BUILD."""
import csv
import os
import pathlib
import re
import shutil
import subprocess
import tempfile
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ["POLLAB_BUILD"])
BLOCK = re.compile(r"(?<=<!-- begin fairness -->\n).*(?=<!-- end fairness -->)", re.DOTALL)


class EvidenceTest(unittest.TestCase):
    def setUp(self):
        self.copy = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        for folder in ("docs", "scenarios", "scripts"):
            shutil.copytree(ROOT / folder, self.copy / folder)
        shutil.copy(ROOT / "README.md", self.copy)
        self.page = self.copy / "docs/evidence.md"
        self.stale = BLOCK.sub("stale\n", self.page.read_text())
        self.page.write_text(self.stale)

    def evidence(self, *arguments):
        return subprocess.run([self.copy / "scripts/evidence", "--build", BUILD, *arguments],
                              text=True, capture_output=True)

    def test_a_section_gets_the_programs_figures_and_the_rest_stays(self):
        # A smaller study is quick, and has figures that the page cannot have had.
        for name in ("fairness", "probe-progress"):
            scenario = self.copy / f"scenarios/{name}.toml"
            scenario.write_text(re.sub(r"(?m)^iterations = \d+", "iterations = 7",
                                       scenario.read_text()))
        done = self.evidence("fairness")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(BLOCK.sub("stale\n", self.page.read_text()), self.stale)

        printed = subprocess.check_output(
            [BUILD / "bin/pollab", "run", "scenarios/fairness.toml", "--variant", "lowest-rank",
             "--format", "csv", "--quiet"], cwd=self.copy, text=True)
        row = next(csv.DictReader(printed.splitlines()))
        shown = re.search(r"\| lowest-rank \| ([\d.]+); ([\d.,]+) us", self.page.read_text())
        self.assertAlmostEqual(float(shown[1]), float(row["fairness"]), places=3)
        self.assertAlmostEqual(float(shown[2].replace(",", "")) / float(row["longest_gap_us"]), 1,
                               delta=0.005)

    def test_a_command_that_fails_leaves_the_page_as_it_was(self):
        (self.copy / "scenarios/fairness.toml").write_text("rankz = 2\n")
        done = self.evidence("fairness")
        self.assertEqual(done.returncode, 1)
        self.assertIn("rankz", done.stderr)
        self.assertEqual(self.page.read_text(), self.stale)

    def test_every_block_of_the_pages_is_a_section(self):
        sections = re.findall(r"^(?:simulated|timed): (.*)", self.evidence("--help").stdout,
                              re.MULTILINE)
        blocks = re.findall(r"<!-- begin (\S+) -->",
                            self.stale + (self.copy / "README.md").read_text())
        self.assertEqual(set(blocks), set(" ".join(sections).split()))
