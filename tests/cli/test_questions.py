"""The verdicts of the shipped scenarios, as the guide's page of questions gives them."""
# labels: release-only
import json

from support import SCENARIOS, CliTest, column, settings


class Questions(CliTest):
    def settle(self, name, *options, status=0):
        """The rows, and all the sentences."""
        done = self.pollab("compare", SCENARIOS / f"{name}.toml", "--no-ranges", "--format", "json",
                           *options, status=status)
        self.assertNotIn("no effect", done.stderr)
        result = json.loads(done.stdout)
        return result["rows"], "".join(column(result["verdicts"], "text"))

    def verdicts(self, rows, variant):
        return [row["verdict"] if row["status"] == "ok" else row["status"]
                for row in rows if row["variant"] == variant]

    def test_targeting_wins_a_large_job_and_polling_only_what_is_waited_for_hangs(self):
        _, text = self.settle("questions/full-or-targeted", status=1)
        self.assertRegex(text, r"to 4096, targeted and .* Behind: full \(.* times as long\)")
        self.assertIn("From ranks=4 to 4096, full, targeted and waited (unsafe) tie", text)
        self.assertIn("waited (unsafe) hangs.", text)

    def test_blocking_is_a_trade_until_ranks_outnumber_cores(self):
        rows, text = self.settle("questions/spin-sleep-or-block")
        self.assertEqual(self.verdicts(rows, "block"), ["trade", "trade", "better"])
        self.assertEqual(self.verdicts(rows, "spin-then-block")[0], "no clear difference")
        self.assertRegex(text, r"sleep frees .*; block beats it")

    def test_a_separate_signal_loses_only_a_small_collective_with_a_spare_core(self):
        rows, text = self.settle("questions/signal-and-priority")
        self.assertIn("on time between platform.cores_per_node=1 and 2.\n", text)
        self.assertEqual(self.verdicts(rows, "separate"),
                         ["better", "no clear difference", "better",
                          "better", "no clear difference", "trade"])

    def test_waiting_for_room_wins_an_incast_loses_a_stream_and_can_hang(self):
        rows, _ = self.settle("questions/why-send-recv", status=1)
        self.assertEqual(self.verdicts(rows, "wait"), ["better", "worse", "worse"])
        self.assertEqual(self.verdicts(rows, "wait-in-silence"), ["better", "worse", "hang"])

    def test_it_is_the_waiting_that_hangs_and_not_the_strategy_alone(self):
        path = self.write('ranks = 3\nworkload.pattern = "flood"\n[engine]\nfast_path = "always"\n'
                          'polling = "targeted-2007"\nring_full = ["fall-back", "wait"]\n')
        self.assertEqual(column(self.rows(path, status=1), "status"), ["ok", "hang"])
        self.pollab("run", path, *settings(workload__bytes="32 KiB", workload__iterations=2,
                                           engine__polling="targeted"))

    def test_the_search_the_scan_and_the_receive_queue_can_each_starve_senders(self):
        rows, text = self.settle("questions/wildcard-starvation")
        self.assertIn("Behind: scan-first (0.016)", text)
        self.assertIn("Behind: lowest-rank (0.016)", text)
        self.assertLess(max(row["fairness"] for row in rows if row["engine.fast_path"] == "off"
                            and row["workload.backlog"] == 0), 0.6)

    def test_the_starving_order_loses_on_fairness(self):
        rows, _ = self.settle("fairness", *settings(workload__backlog=1))
        [starving] = (row for row in rows if row["variant"] == "lowest-rank")
        self.assertEqual((starving["verdict"], starving["leads"]), ("worse", False))

    def test_waiting_and_threads_are_judged_on_what_their_comments_say_to_read(self):
        _, text = self.settle("waiting", *settings(workload__delay="1 ms"))
        self.assertRegex(text, r"block frees 99.\d% of the core for [\d.]+ us more wake latency")
        self.assertNotIn("fastest", text)
        _, text = self.settle("progress-threads", *settings(
            workload__bytes="1 MiB", platform__cores_per_node=2, workload__iterations=10))
        self.assertRegex(text, r"rendezvous hides [\d.]+% more of the transfer .* interrupts")
        self.assertRegex(text, r"polling hides .* for .* more of the core")
