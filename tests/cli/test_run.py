"""What `run` prints, on the simulator and on shared memory, and how a run fails."""
import json
import os
import re
import subprocess

from support import (PINGPONG, PLUGIN, POLLAB, TWO_VARIANTS, CliTest, column, parse_csv,
                     settings)

CONTRACT = ["variant", "ranks", "repetition", "status", "time_us", "p99_us", "bandwidth_mb_s",
            "messages", "ring_messages", "send_recv_messages", "control_messages", "ring_probes",
            "cpu_busy_fraction", "pinned_mib_per_rank"]
TIME_SPLIT = ["polling_us", "matching_us", "copying_us", "posting_us", "computing_us",
              "sleeping_us"]


class Rows(CliTest):
    def test_there_is_one_for_each_variant_point_and_repetition(self):
        rows = self.rows(self.write(PINGPONG + TWO_VARIANTS),
                         *settings(ranks=[2, 4], workload__bytes=[0, 64], repetitions=2, seed=7))
        self.assertLessEqual({*CONTRACT, "workload.bytes"}, set(rows[0]))
        self.assertEqual(
            [(r["ranks"], r["workload.bytes"], r["variant"], r["repetition"], r["seed"])
             for r in rows],
            [(ranks, size, variant, *repetition) for ranks in "24" for size in ("0", "64")
             for variant in ("send-recv", "full") for repetition in ("17", "28")])
        for row in rows:
            channel = "ring_messages" if row["variant"] == "full" else "send_recv_messages"
            self.assertEqual((row["status"], row["messages"], row[channel]), ("ok", "40", "40"))
            self.assertRegex(row["time_us"], r"^\d+\.\d{6}$")

    def test_json_holds_the_same_as_csv_with_numbers_as_numbers(self):
        [row] = self.rows(self.write(PINGPONG))
        [item] = json.loads(self.pollab("run", "study.toml", "--format", "json").stdout)
        self.assertEqual(list(item), list(row))
        self.assertEqual((item["variant"], item["ranks"], item["time_us"], item["feasible"]),
                         ("default", 2, float(row["time_us"]), True))

    def test_the_output_is_the_same_for_any_number_of_jobs(self):
        path = self.write(PINGPONG + TWO_VARIANTS)
        outputs = {self.pollab("run", path, "--format", "csv", "--jobs", jobs,
                               *settings(ranks=[2, 16, 5], repetitions=2)).stdout
                   for jobs in (1, 2, 5)}
        self.assertEqual(len(outputs), 1)

    def test_the_time_split_adds_up_and_each_fallback_has_a_reason(self):
        rows = self.rows(self.write(PINGPONG + TWO_VARIANTS), *settings(
            workload__pattern="bandwidth", workload__bytes=[8, 8192], engine__ring_slots=2))
        for row in rows:
            self.assertAlmostEqual(sum(float(row[name]) for name in TIME_SPLIT),
                                   float(row["rank_time_us"]), places=5)
            self.assertEqual(sum(int(row["fallback_" + reason])
                                 for reason in ("no_ring", "ring_full", "too_big")),
                             int(row["send_recv_messages"]))
        self.assertIn("ring full", self.pollab("run", "study.toml").stdout)

    def test_a_name_stays_text_in_csv(self):
        rows = self.rows(self.write(PINGPONG + "[[variant]]\nname = '=1+1, \"é\"'\n"))
        self.assertEqual(column(rows, "variant"), ["'=1+1, \"é\""])

    def test_a_plugins_strategy_and_key_can_be_listed_and_swept(self):
        rows = self.rows(self.write(PINGPONG), "--plugin", PLUGIN,
                         *settings(engine__polling="mine", engine__mine_knob=[1, 2]))
        self.assertEqual(column(rows, "engine.mine_knob"), ["1", "2"])
        self.assertIn("engine.mine_knob", self.pollab("list", "--plugin", PLUGIN).stdout)

    def test_each_run_gets_a_trace_of_its_own(self):
        done = self.pollab("run", self.write(PINGPONG + TWO_VARIANTS), "--trace", "t.json",
                           "--trace-ranks", "0-1", "--trace-limit", "1MiB")
        self.assertIn("t.2.json traces full", done.stderr)
        first, second = (json.loads((self.folder / name).read_text())
                         for name in ("t.json", "t.2.json"))
        self.assertNotEqual(first, second)
        self.assertEqual(done.stdout, self.pollab("run", "study.toml").stdout)

    def test_a_resumed_sweep_traces_every_run_and_keeps_its_rows(self):
        path = self.write(PINGPONG + TWO_VARIANTS)
        whole = self.pollab("run", path, "--trace", "whole.json", "--out", "out")
        saved = (self.folder / "out/results.csv").read_bytes()
        resumed = self.pollab("run", path, "--trace", "t.json", "--out", "out", "--resume")
        self.assertEqual(resumed.stdout, whole.stdout)
        self.assertEqual((self.folder / "out/results.csv").read_bytes(), saved)
        for ending in (".json", ".2.json"):
            self.assertEqual((self.folder / f"t{ending}").read_bytes(),
                             (self.folder / f"whole{ending}").read_bytes())


class Failures(CliTest):
    def test_a_loop_of_probes_that_cannot_end_is_a_hang_without_a_timeout(self):
        path = self.write(PINGPONG.replace("pingpong", "probe-loop"))
        # So long a timeout would never come.
        rows = self.rows(path, *settings(
            ranks=[2, 9], engine__fast_path="always", engine__polling="targeted-2007",
            engine__stall_timeout="100000s", engine__progress_thread="[off, polling, interrupt]",
            workload__replies="[false, true]", workload__backlog=0), status=1)
        self.assertEqual(column(rows, "status"), 12 * ["hang"])
        self.assertNotIn("timeout", "".join(column(rows, "note")))

    def test_a_long_loop_of_probes_that_will_end_is_no_hang(self):
        path = self.write(PINGPONG.replace("pingpong", "probe-loop"))
        for options in (settings(workload__replies="true", workload__work="1ms",
                                 workload__window=1, workload__iterations=3),
                        settings(workload__bytes=0, workload__iterations=3000)):
            rows = self.rows(path, *options, *settings(
                ranks=5, engine__fast_path="always", engine__polling="[full, targeted]",
                workload__probe="[any-source, each-source]", workload__warmup=0))
            self.assertEqual(column(rows, "status"), 4 * ["ok"])

    def test_a_hang_is_a_row_and_the_sweep_goes_on(self):
        done = self.pollab("run", self.write(PINGPONG), "--format", "csv", *settings(
            ranks=3, workload__pattern="wrong-wait", engine__fast_path="always",
            engine__polling="[waited, targeted]"), status=1)
        rows = parse_csv(done.stdout)
        self.assertEqual(column(rows, "status"), ["hang", "ok"])
        self.assertEqual(rows[0]["time_us"], "")
        self.assertRegex(done.stderr, r"(?s)hang in default at ranks=3, engine.polling=waited: "
                                      r".*rank 0.*tag")

    def test_a_point_too_big_for_memory_is_a_row_with_an_estimate(self):
        for jobs in (1, 2):
            rows = self.rows(self.write(PINGPONG), "--memory", "500MiB", "--jobs", jobs,
                             *settings(ranks=[1048576, 2]), status=1)
            self.assertEqual(column(rows, "status"), ["error", "ok"])
            self.assertRegex(rows[0]["note"], r"out of memory: .* needs about \d+ MiB, and 500 MiB")

    def test_a_full_standard_output_is_an_error(self):
        with open("/dev/full", "w") as full:
            done = subprocess.run([POLLAB, "run", self.write(PINGPONG)], cwd=self.folder,
                                  stdout=full, stderr=subprocess.PIPE, text=True)
        self.assertEqual(done.returncode, 2)
        self.assertIn("standard output", done.stderr)


class SharedMemory(CliTest):
    def test_compare_repeats_and_takes_turns_between_the_variants(self):
        done = self.pollab("compare", self.write(PINGPONG + TWO_VARIANTS), "--backend", "shm",
                           "--format", "csv")
        order = [line.split()[1] for line in done.stderr.splitlines() if line.startswith("[")]
        self.assertEqual(order, (["send-recv", "full", "full", "send-recv"] * 3)[:10])
        full = parse_csv(done.stdout)[1]
        self.assertEqual((full["repetitions"], full["ring_messages"]), ("5", "40"))
        self.assertLess(float(full["ratio_low"]), float(full["ratio_high"]))

    def test_every_point_has_one_repetition_before_any_has_the_next(self):
        done = self.pollab("run", self.write(PINGPONG), "--backend", "shm",
                           *settings(workload__bytes=[1, 2], repetitions=2))
        self.assertEqual(re.findall(r"bytes=(\d)", done.stderr), ["1", "2", "1", "2"])

    def test_a_job_that_this_machine_cannot_hold_does_not_start(self):
        arguments = [self.write(PINGPONG), "--backend", "shm"]
        self.assert_refused(["run", *arguments, *settings(ranks=[2, 100000])], "local launch")
        [row] = self.rows(*arguments, "--memory", "100MiB", *settings(engine__idle_rings=4096),
                          status=1)
        self.assertIn("out of memory", row["note"])

    def test_a_split_of_time_from_too_few_samples_is_marked(self):
        [row] = self.rows(self.write(PINGPONG), "--backend", "shm")
        self.assertEqual("too short" in row["note"], float(row["rank_time_us"]) < 100_000)

    def test_one_real_run_shows_no_clear_difference_and_cannot_be_a_gate(self):
        arguments = [self.write(PINGPONG + TWO_VARIANTS), "--backend", "shm",
                     *settings(repetitions=1)]
        self.assertEqual(self.rows(*arguments, command="compare")[1]["verdict"],
                         "no clear difference")
        self.assert_refused(["compare", *arguments, "--fail-if-slower", "5%"], "at least 2")


class UnderALauncher(CliTest):
    def launch(self, *arguments, copies=2):
        """The exit status, output and errors of each copy."""
        meeting = self.folder / f"meeting-{len(list(self.folder.iterdir()))}"
        meeting.mkdir()
        started = [subprocess.Popen(
            [POLLAB, "run", self.write(PINGPONG) if copy == 0 else "study.toml", "--backend", "shm",
             "--format", "csv", *arguments],
            cwd=self.folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            env={**os.environ, "POLLAB_JOIN_DIR": str(meeting), "POLLAB_PROCESS": str(copy),
                 "POLLAB_PROCESSES": str(copies), "POLLAB_LEAD_ADDRESS": "127.0.0.1"})
            for copy in range(copies)]
        outputs = [process.communicate(timeout=300) for process in started]
        return [(process.returncode, *output) for process, output in zip(started, outputs)]

    def test_the_lead_alone_prints_saves_and_resumes(self):
        arguments = ["--out", "out", *settings(ranks=[2, 3])]
        lead, *others = self.launch(*arguments, copies=3)
        self.assertEqual((lead[0], others), (0, [(0, "", "")] * 2), lead[2])
        self.assertEqual(lead[1], (self.folder / "out/results.csv").read_text())

        journal = self.folder / "out/rows.jsonl"
        journal.write_text(journal.read_text().splitlines(keepends=True)[0])
        resumed = self.launch(*arguments, "--resume", copies=3)[0]
        self.assertEqual(parse_csv(resumed[1])[0], parse_csv(lead[1])[0])
        self.assertEqual(column(parse_csv(resumed[1]), "status"), ["ok", "ok"])

    def test_a_point_that_the_allocation_cannot_hold_is_refused_once(self):
        lead, other = self.launch(*settings(ranks=[2, 4]))
        self.assertEqual((lead[:2], other), ((2, ""), (2, "", "")))
        self.assertIn("4 ranks, but the launcher started 2 processes", lead[2])
