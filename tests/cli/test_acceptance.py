"""scripts/hca-acceptance, on shared memory and on a made-up cluster whose truth is known."""
# labels: release-only
import json
import os
import pathlib
import shutil
import subprocess
import tempfile
import tomllib
import unittest

from support import POLLAB, ROOT, CliTest, contents, parse_csv, settings

BIN = pathlib.Path(POLLAB).parent
PLANTED = ("zebra", "quokka", "wombat", "198.51.100.77", "fe80", "0c42:a103", "0c42a103", "4711")
PORT = ("zebra_ib0 port 1 (InfiniBand, 100 Gb/s, MTU 4096, LID 4711), GID 0 (fe80::0c42:a103), "
        "and rings with checksums")
MACHINES = "".join(f"""\
{node}: Linux zebra{node}.example.org 5.14.0-wombat x86_64
{node}: Vendor ID: GenuineIntel
{node}: Model name: quokka's own
{node}: Model: 85
{node}: node_guid: 0c42:a103:0016:054c
{node}: site-node boot-{node} zebra{node}.example.org 5.14.0-wombat
{node}: site-device boot-{node} zebra_ib0 mlx5_core 0x15b3 0x101b
{node}: site-device boot-{node} spare rxe
""" for node in (0, 1))
# The cluster is the simulator, with a ring that saves far more than the base profile's.
TRUTH = settings(platform__receive_latency="300ns", platform__pcie_latency="500ns")
CHECKSUMS = "verbs.ring_framing=checksum"

LAUNCHER = """#!/bin/bash
if [[ $1 == sh ]]; then cat "${0%/*}/machines.txt"; else "$@"; fi
"""
CONFORMANCE = """#!/bin/bash
echo "ok     defaults (9 cases, 1 ms)"
if [[ $HANG && $* == *$HANG* ]]; then exec sleep 600; fi
if [[ $FAIL && $* == *$FAIL* ]]; then
    printf 'FAILED send-recv (9 cases, 1 ms)\\nrank 1 on zebra1 got wrong data\\n' && exit 1
fi
"""
CLUSTER_POLLAB = f"""#!/bin/bash
if [[ $FAIL && $* == *$FAIL* ]]; then echo "pollab: zebra1 (198.51.100.77) is lost" && exit 1; fi
case $* in
--version) exec "$POLLAB" --version ;;
doctor*) echo "A run would use {PORT}" ;;
calibrate\\ --backend*)
    out=${{*: -1}} && cp "${{0%/*}}/readings.json" "${{out%.toml}}.readings.json" ;;
*--backend\\ verbs*)
    echo "verbs: using {PORT}"
    words=()
    for word; do [[ $word == verbs ]] && words+=(sim) || words+=("$word"); done
    [[ $* == *=flags* ]] || words+=(--set {CHECKSUMS})
    exec "$POLLAB" "${{words[@]}}" --jobs 1 {" ".join(TRUTH)} ;;
*) echo "pollab: this pollab was built without the simulator" && exit 2 ;;
esac
"""


def accept(folder, *words, status=0, **environment):
    done = subprocess.run([ROOT / "scripts/hca-acceptance", *map(str, words)], cwd=folder,
                          text=True, capture_output=True, timeout=600,
                          env={**os.environ, "POLLAB": POLLAB, **environment})
    assert done.returncode == status, done.stdout + done.stderr
    return done


def true_readings(folder):
    (folder / "pair.toml").write_text(
        'ranks = 2\nworkload.pattern = "pingpong"\nworkload.iterations = 16\n')
    observations = []
    for rings, sizes in (False, "[8,64,1024,4096,65536]"), (True, "[4,16]"):
        options = settings(workload__bytes=sizes, engine__fast_path="always" if rings else "off")
        rows = parse_csv(subprocess.check_output(
            [POLLAB, "run", folder / "pair.toml", "--format=csv", "--quiet", "--jobs=1", *options,
             *TRUTH, *["--set", CHECKSUMS] * rings], text=True))
        observations += [
            {"series": "zebra", "benchmark": "latency", "bytes": int(row["workload.bytes"]),
             "measured": float(row["time_us"]), "place": "/home/quokka",
             "setup": {"ranks_per_node": 1, "rings": rings, "idle_rings": 0, "doorbells": False,
                       "blocking": False, "host": "zebra"}} for row in rows]

    def curve(*points):
        return [{"members": members, "warm_ns": ns, "after_computation_ns": ns, "on": "zebra"}
                for members, ns in points]

    return {"version": 2, "machine": "verbs on zebra0", "user": "quokka", "rounds": 7,
            "pollers": 1, "empty_pass_ns": 15, "system_call_ns": 300, "copy_gb_s": 16.6,
            "reduce_gb_s": 8, "observations": observations,
            "probe_curves": {f"{name}_probe_curve": curve((8, 0.9), (512, 3.3), (1024, 4.7))
                             for name in ("aligned", "staggered", "doorbell")}}


class MadeUpCluster(unittest.TestCase):
    """Its nodes have no simulator. Each test works on a copy of one visit, finished or not."""

    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(prefix="quokka ")
        cls.addClassCleanup(scratch.cleanup)
        cls.home = pathlib.Path(scratch.name)
        for name, text in (("srun", LAUNCHER), ("pollab", CLUSTER_POLLAB),
                           ("pollab-conformance", CONFORMANCE), ("machines.txt", MACHINES),
                           ("readings.json", json.dumps(true_readings(cls.home)))):
            (cls.home / name).write_text(text)
            (cls.home / name).chmod(0o755)
        cls.said = cls.visit("unfinished", "--set", "verbs.service_level=7").stdout
        shutil.copytree(cls.home / "unfinished", cls.home / "finished")
        accept(cls.home, "--bin", BIN, "--finish", cls.home / "finished")

    @classmethod
    def visit(cls, name, *options, **checks):
        return accept(cls.home, "--bin", cls.home, "--quick", *options, cls.home / name,
                      cls.home / "srun", **checks)

    def setUp(self):
        self.copy = self.home / self._testMethodName

    def edited(self, name, *changes, status=0):
        """The report of the finished visit, had one file been different."""
        shutil.rmtree(self.copy, ignore_errors=True)
        shutil.copytree(self.home / "finished", self.copy)
        text = (self.copy / name).read_text()
        for before, after in changes:
            self.assertIn(before, text)
            text = text.replace(before, after)
        (self.copy / name).write_text(text)
        self.done = accept(self.home, "--bin", BIN, "--finish", self.copy, status=status)
        return self.report(self.copy)

    def report(self, folder):
        self.assert_publishable(self.home / folder)
        return " ".join((self.home / folder / "report.md").read_text().split())

    def assert_publishable(self, folder):
        for name, content in contents(folder / "public").items():
            # As a whole word, since the digits may also stand in a timing.
            for planted in (*PLANTED, str(self.home.parent), str(ROOT)):
                pattern = rf"(?<![\d.]){planted}\b" if planted.isdigit() else planted
                self.assertNotRegex(content.decode(), pattern, name)

    def test_without_a_simulator_it_measures_and_says_how_to_finish(self):
        self.assertIn("scripts/hca-acceptance --finish", self.said)
        report = self.report("unfinished")
        self.assertRegex(report, r"advantage at 12 B was measured as 29\d ns")
        self.assertIn("the model was not tested.** The fit and the predictions are still", report)

    def test_the_fit_finds_the_rings_true_advantage(self):
        public = self.home / "finished/public"
        findings = json.loads((public / "findings.json").read_text())
        self.assertEqual((findings["version"], findings["site"]["pci_ids"]), (1, ["15b3:101b"]))
        advantage = findings["advantages"][0]
        measured, predicted, uncalibrated, with_flags = (
            advantage[f"{name}_ns"]["median"]
            for name in ("measured", "predicted", "uncalibrated", "with_flags"))
        self.assertAlmostEqual(measured, 300, delta=20)
        self.assertAlmostEqual(predicted, measured, delta=20)
        self.assertLess(uncalibrated, 150)
        self.assertGreater(with_flags, measured)
        self.assertTrue(advantage["held"])
        profile = tomllib.loads((public / "profile.toml").read_text())["parameters"]
        self.assertAlmostEqual(float(profile["receive_latency"]["value"].split()[0]), 300, delta=20)
        report = self.report("finished")
        for phrase in ("**On an HCA, the model held", "predictions were made after these runs",
                       "this was checked", "A quick visit times too little"):
            self.assertIn(phrase, report)

    def test_only_the_private_report_has_the_names(self):
        folder = self.home / "finished"
        self.assertEqual(set(contents(folder / "public")),
                         {"report.md", "findings.json", "readings.json", "profile.toml"})
        for planted in "zebra0.example.org", "fe80", "4711":
            self.assertIn(planted, self.report(folder))

    def test_nothing_else_passes_for_a_link_between_hcas(self):
        for change, place in (
                (("boot-1 zebra_ib0 mlx5_core", "boot-1 zebra_ib0 rxe"), "Soft-RoCE, which is not"),
                (("0-wombat\n", "0-wombat simulated\n"), "the simulated device, which is not"),
                (("mlx5_core", "wombat_core"), "a device that is not known"),
                (("site-device boot-1", ""), "a device that is not known"),
                (("boot-1", "boot-0"), "one node's HCA, looped back")):
            with self.subTest(change):
                report = self.edited("machines.txt", change)
                self.assertIn(f"**On {place}", report)
                self.assertIn("says nothing of how it does on HCAs", report)
        self.assertIn("**On shared memory", self.edited(
            "held-out/rows.jsonl", ('"queue_pairs":1,', '"queue_pairs":0,')))

    def test_a_cluster_unlike_its_calibration_refutes_the_model(self):
        report = self.edited("held-out/rows.jsonl", ('"time_us":', '"time_us":1'))
        self.assertIn("0 of 5 times", report)
        self.assertIn("the model did not hold.**", report)

    def test_an_advantage_that_is_lost_in_noise_does_not_hold_by_luck(self):
        self.edited("visit.tsv")
        journal = self.copy / "held-out/rows.jsonl"
        rows = list(map(json.loads, journal.read_text().splitlines()))
        for row in rows:
            # The median stays where it was predicted.
            if row["variant"] == 0:
                row["outcome"]["measurement"]["time_us"] *= 1 + (row["repetition"] - 2) / 2
        journal.write_text("".join(json.dumps(row) + "\n" for row in rows))
        accept(self.home, "--bin", BIN, "--finish", self.copy)
        report = self.report(self.copy)
        self.assertIn("varied too much to judge in 2 of 2 cases", report)
        self.assertNotIn("predicted advantage held", report)

    def test_a_run_that_the_fit_saw_is_not_judged(self):
        self.edited("visit.tsv")
        for name in "held-out", "predicted", "predicted-uncalibrated":
            path = self.copy / name / "run.json"
            path.write_text(path.read_text().replace('bytes": 2000', 'bytes": 1024'))
        accept(self.home, "--bin", BIN, "--finish", self.copy)
        for phrase in "seen by the fit", "of 4 times", "the model held in part":
            self.assertIn(phrase, self.report(self.copy))

    def test_changed_readings_and_later_versions_are_refused(self):
        self.edited("calibration.readings.json", ('"rounds": 7', '"rounds": 8'), status=2)
        self.assertIn("would not be blind", self.done.stderr)
        self.edited("visit.tsv", ("version\t1", "version\t2"), status=2)
        self.assertIn("not of version 1", self.done.stderr)

    def test_a_name_where_a_number_belongs_is_reported_and_not_published(self):
        report = self.edited("held-out/run.json", ('"pingpong"', '"zebra"'), status=1)
        self.assertIn("held-out cannot be read", report)

    def test_a_failed_calibration_loses_nothing_else(self):
        self.visit(self.copy, FAIL="calibrate --backend", status=1)
        report = self.report(self.copy)
        for phrase in ("zebra1 (198.51.100.77) is lost", "Failed: `calibrate`", "15 of 15 runs",
                       "| conformance | ok |", "the model was not tested"):
            self.assertIn(phrase, report)

    def test_a_stage_that_overruns_is_cut_and_flags_may_fail(self):
        self.visit(self.copy, "--checks-only", "--minutes", 1, HANG="=checksum", FAIL="=flags",
                   status=1)
        report = self.report(self.copy)
        for phrase in ("Cut short: `conformance-checksum`", "set-ups: 1 passed, 1 failed",
                       "rank 1 on zebra1 got wrong data", "| conformance | ok |"):
            self.assertIn(phrase, report)
        self.visit("only flags fail", "--checks-only", FAIL="=flags")

    def test_a_node_that_cannot_run_ends_the_visit_with_a_report(self):
        self.visit(self.copy, FAIL="doctor", status=2)
        self.assertIn("no RDMA device was used, the model was not tested", self.report(self.copy))


class SharedMemory(CliTest):
    def test_a_rehearsal_predicts_before_it_measures(self):
        if len(os.sched_getaffinity(0)) < 2:
            self.skipTest("measuring needs two cores")
        accept(self.folder, "--bin", BIN, "--backend", "shm", "--quick", "visit")
        visit = self.folder / "visit"
        report = " ".join((visit / "public/report.md").read_text().split())
        self.assertRegex(report, r"\*\*On shared memory, with no HCA, the model (held|did not)")
        self.assertIn("The predictions were saved before", report)
        self.assertLess((visit / "predicted/results.csv").stat().st_mtime_ns,
                        (visit / "held-out/run.json").stat().st_mtime_ns)
        self.assertIn("shared memory, with no HCA (a quick survey)",
                      (visit / "public/profile.toml").read_text())
        readings = json.loads((visit / "public/readings.json").read_text())
        self.assertEqual(readings["rounds"], 2)
        self.assertGreater(readings["basic_block_ns"], 0)

    def test_bad_options_leave_no_folder(self):
        for words, phrase in ((["--minutes", "0"], "--minutes"), (["--base", "../edr"], "hdr"),
                              (["--finish"], "no visit.tsv"), (["--finish", "--quick"], "--quick"),
                              (["--backend", "sim"], "verbs or shm")):
            self.assertIn(phrase, accept(self.folder, "--bin", BIN, *words, "new", status=2).stderr)
        self.assertEqual(list(self.folder.iterdir()), [])
