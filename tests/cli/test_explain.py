"""--explain: the critical path, and the causes that it finds."""
import json
import shutil

from mpi_support import FREE_COMPUTATION, MpiTest, build
from support import PINGPONG, ROOT, TWO_VARIANTS, settings

PLANTED = ROOT / "examples" / "explain"


class ExplainTest(MpiTest):
    def paths(self, scenario, *options):
        done = self.pollab("compare", scenario, "--explain", "--no-ranges", "--format", "json",
                           *options)
        tables = json.loads(done.stdout)
        for row, path in zip(tables["rows"], tables["critical_path"], strict=True):
            self.assertAlmostEqual(sum(path["parts"].values()), row["time_us"], places=5)
            for part, time_us in path["parts"].items() if path["phases"] else ():
                self.assertAlmostEqual(sum(one["parts"][part] for one in path["phases"]), time_us)
        return tables["critical_path"]

    def saved_measurements(self):
        return [json.loads(line)["outcome"]["measurement"]
                for line in (self.folder / "out/rows.jsonl").read_text().splitlines()]


class PlantedCauses(ExplainTest):
    def assert_found(self, part, scenario, *options):
        """The part is named, and mending it saves about what was said."""
        mended, planted = self.paths(scenario, *options)
        difference = planted["difference"]
        self.assertEqual(difference["part"], part)
        self.assertGreater(planted["time_us"], 1.3 * mended["time_us"])
        self.assertAlmostEqual(difference["part_us"] / (planted["time_us"] - mended["time_us"]), 1,
                               delta=0.1)
        self.assertIsNone(mended["difference"])
        return planted

    def test_a_slow_link(self):
        self.assert_found("wire", PLANTED / "slow-link.toml",
                          *settings(workload__pattern="pingpong", workload__partner=2))

    def test_a_slow_link_that_messages_also_queue_for(self):
        mended, planted = self.paths(PLANTED / "slow-link.toml")
        self.assertRegex(planted["difference"]["sentence"],
                         "more on the wire, and .* more on queues on links")
        said_us = sum(planted["parts"][part] - mended["parts"][part]
                      for part in ("wire", "link_queue"))
        self.assertAlmostEqual(said_us / planted["difference"]["time_us"], 1, delta=0.1)

    def test_a_long_scan(self):
        self.assert_found("scan", PLANTED / "long-scan.toml",
                          *settings(ranks=2, engine__idle_rings=1022, workload__iterations=16))

    def test_an_overrun_receive_queue(self):
        planted = self.assert_found("retries", PLANTED / "overrun.toml")
        self.assertIn('(mostly in the step "gather")', planted["difference"]["sentence"])
        self.assertLess(planted["parts"]["scan"], 0.05 * planted["time_us"])

    def test_a_late_rank(self):
        shutil.copy(build(PLANTED / "late_rank.c"), self.folder)
        planted = self.assert_found("peer_computing",
                                    shutil.copy(PLANTED / "late-rank.toml", self.folder))
        self.assertIn('waiting for a peer that computes (mostly in the phase "solve")',
                      planted["difference"]["sentence"])


class Output(ExplainTest):
    def setUp(self):
        super().setUp()
        self.study = self.write(PINGPONG + TWO_VARIANTS)

    def test_the_table_has_the_path_in_place_of_the_share_of_polling(self):
        printed = self.pollab("compare", self.study, "--explain", "--no-ranges").stdout
        self.assertRegex(printed, r"time_us +wire +scan +match, copy +posting\n")
        self.assertIn("For the slowest rank:", printed)
        self.assertRegex(printed, r"full takes 0\.\d+ us less than send-recv: it spends 0\.\d+ us")
        self.assertNotIn("poll%", printed)

    def test_it_changes_no_column_and_adds_its_own_last(self):
        for command in ("run", "compare"):
            for plain, explained in zip(self.rows(self.study, command=command),
                                        self.rows(self.study, "--explain", command=command)):
                self.assertEqual(list(explained.items())[:len(plain)], list(plain.items()))
                parts = list(explained)[len(plain):]
                self.assertIn("path_scan_us", parts)
                self.assertAlmostEqual(sum(float(explained[part]) for part in parts),
                                       float(plain["time_us"]), places=4)

    def test_a_saved_path_is_read_again_and_a_missing_one_is_named(self):
        resume = ("out", "--resume", "--out", "out")
        fresh = self.paths(self.study, "--out", "out")
        self.assertEqual(self.paths(*resume), fresh)
        self.pollab("run", self.study, "--out", "out", "--force")
        self.assertIn("2 of these runs were saved without --explain",
                      self.pollab("compare", *resume, "--explain").stderr)
        self.assertEqual(self.paths("out"), fresh)

    def test_an_edited_path_is_refused(self):
        self.paths(self.study, "--out", "out")
        rows = self.folder / "out/rows.jsonl"
        rows.write_text(rows.read_text().replace('"retries":0.0', '"retries":1.0'))
        self.assert_refused(["report", "out"], "rows.jsonl:1", "critical_path", "do not add up")

    def test_a_tie_gets_no_cause(self):
        _, rival = self.paths(self.study, *settings(tolerance="90%"))
        self.assertIsNone(rival["difference"]["part"])
        self.assertEqual(rival["difference"]["sentence"], "full ties with send-recv on time.")

    def test_a_tie_is_what_the_verdict_calls_one(self):
        _, rival = self.paths(self.study)
        saved = -rival["difference"]["time_us"]
        # More than the saving's share of the slower time, and less than that of the faster.
        tolerance = f"{100 * saved / (rival['time_us'] + saved / 2):.3f}%"
        _, rival = self.paths(self.study, *settings(tolerance=tolerance))
        self.assertIsNotNone(rival["difference"]["part"])

    def test_a_change_from_saved_results_gets_its_cause(self):
        slower = (self.study, "--baseline", "out", *settings(platform__link_latency="2 us"))
        self.paths(self.study, "--out", "out")
        for path in self.paths(*slower):
            change = path["baseline_difference"]
            self.assertEqual(change["part"], "wire")
            self.assertAlmostEqual(change["part_us"] / change["time_us"], 1, delta=0.02)
        explain = ("compare", *slower, "--explain", "--no-ranges")
        self.assertRegex(self.pollab(*explain).stdout,
                         r"full at ranks=2 takes \S+ us longer than its run in out: .* the wire")
        self.pollab("run", self.study, "--out", "out", "--force")
        self.assertIn("out has no critical path for send-recv", self.pollab(*explain).stderr)

    def test_a_message_that_lies_there_while_its_reader_has_no_core_is_no_scan(self):
        study = self.write('ranks = 4\nworkload = {pattern = "allreduce", iterations = 40}\n')
        [quiet] = self.paths(study)
        for keys in (settings(platform__noise_duration="9 us", platform__noise_period="20 us",
                              repetitions=1),
                     settings(platform__ranks_per_node=2, platform__cores_per_node=1)):
            [path] = self.paths(study, *keys)
            self.assertGreater(path["parts"]["sleeping"], quiet["time_us"] / 2)
            self.assertLess(path["parts"]["scan"], 5 * quiet["parts"]["scan"])

    def test_a_real_run_has_a_map_and_says_that_it_has_no_path(self):
        done = self.pollab("run", self.study, "--backend", "shm", "--variant", "full", "--explain",
                           "--out", "out", *settings(workload__iterations=2, workload__warmup=0))
        self.assertIn("shm cannot follow the critical path", done.stderr)
        [measurement] = self.saved_measurements()
        self.assertNotIn("critical_path", measurement)
        self.assertEqual(measurement["traffic"],
                         {"ranks_per_block": 1, "cells": [[0, 1, 2, 16], [1, 0, 2, 16]]})

    def test_a_programs_path_and_map_cover_its_region(self):
        program = build(PLANTED / "late_rank.c")
        name = 'a,"b"\n\x1b[2J'
        done = self.execute(4, program, 50, name,
                            options=("--explain", "--out", "out", *FREE_COMPUTATION))
        self.assertIn('a,"b"  [2J', done.stdout)
        [measurement] = self.saved_measurements()
        path = measurement["critical_path"]
        self.assertEqual([phase["name"] for phase in path["phases"]], ["solve", name])
        self.assertAlmostEqual(path["time_us"], measurement["time_us"])
        self.assertEqual(sum(cell[2] for cell in measurement["traffic"]["cells"]),
                         measurement["counters"]["messages"])
