# labels: release-only
import html
import json
import os
import re
import subprocess

from support import PINGPONG, TWO_VARIANTS, CliTest, column, settings

SCALING = PINGPONG.replace("ranks = 2", "ranks = [2, 64, 4096]") + TWO_VARIANTS
MARKUP = "</script><img src=x onerror=\"document.title='ran'\"><!-- RUNS_AS_JSON"

# Leaves what was drawn where a dump of the page shows it.
INSPECTOR = """<script>
window.drawnTexts = [];
CanvasRenderingContext2D.prototype.fillText = (text) => drawnTexts.push(text);
Object.values(Chart.instances).forEach((chart) => chart.draw());
document.body.append(Object.assign(document.createElement("output"), {textContent: JSON.stringify({
  title: document.title,
  text: document.querySelector("main").textContent,
  drawn: window.drawnTexts,
  images: document.images.length,
  charts: Object.values(Chart.instances).map((chart) => Object.fromEntries(
    chart.data.datasets.map((dataset) => [dataset.label, dataset.data]))),
})}));
</script>"""


class Report(CliTest):
    def render(self, *folders):
        self.pollab("report", *folders)
        page = (self.folder / folders[0] / "report.html").read_text()
        self.write(page + INSPECTOR, "inspected.html")
        browser = subprocess.run(
            ["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
             "--disable-background-networking", "--disable-component-update", "--disable-sync",
             *(["--no-sandbox"] if os.geteuid() == 0 else []), "--enable-logging=stderr",
             f"--user-data-dir={self.folder / 'browser'}", "--dump-dom",
             (self.folder / "inspected.html").as_uri()],
            text=True, capture_output=True, check=True, timeout=300)
        # A script's error, or a fetch that the page's policy blocked, would be logged.
        self.assertNotIn(":CONSOLE", browser.stderr)
        return json.loads(html.unescape(re.search("<output>(.*)</output>", browser.stdout,
                                                  re.DOTALL)[1]))

    def test_draws_the_results_and_keeps_names_as_text(self):
        scenario = f"name = {json.dumps(MARKUP)}\n" + SCALING.replace('"full"', json.dumps(MARKUP))
        rows = self.rows(self.write(scenario), "--out", "out",
                         *settings(workload__iterations=200, platform__receive_latency="130ns"))
        page = self.render("out")

        self.assertEqual(page["title"], f"{MARKUP}: pollab report")
        self.assertEqual(page["images"], 0)
        self.assertIn(f"Crossover: {MARKUP} falls behind send-recv", page["text"])
        self.assertRegex("\n".join(page["drawn"]), r"crosses between 64 and 4096 \(\d+ by interpol")
        times, split, memory = page["charts"]
        full = [row for row in rows if row["variant"] == MARKUP]
        self.assertEqual([f"{point['y']:.6f}" for point in times[MARKUP]], column(full, "time_us"))
        self.assertEqual([f"{point['y']:.6f}" for point in memory[MARKUP]],
                         column(full, "pinned_mib_per_rank"))
        largest = times[MARKUP][-1]
        self.assertTrue(largest["low"] < largest["y"] < largest["high"])
        self.assertAlmostEqual(sum(part[1] for part in split.values()), largest["y"], places=6)

    def test_overlays_a_real_run_on_a_simulated_one(self):
        self.write(PINGPONG + TWO_VARIANTS)
        for backend in "sim", "shm":
            self.pollab("run", "study.toml", "--backend", backend, "--out", backend)
        page = self.render("sim", "shm")
        self.assertEqual(list(page["charts"][0]), ["send-recv (simulated)", "full (simulated)",
                                                   "send-recv (shm)", "full (shm)"])
        self.assertIn("a leader in common", page["text"])
        self.assertIn("real runs vary", page["text"])
        self.assertNotIn("differ in", page["text"])

    def test_warns_of_infeasible_points_and_of_unlike_folders(self):
        self.write(PINGPONG + TWO_VARIANTS)
        self.pollab("run", "study.toml", "--out", "one", *settings(platform__node_memory="1MiB"))
        self.pollab("run", "study.toml", "--out", "other", *settings(workload__bytes=4096))
        text = self.render("one", "other")["text"]
        self.assertIn("full at ranks=2 is infeasible", text)
        self.assertIn("the two folders differ in workload.bytes,", text)

    def test_says_what_failed_and_what_is_missing(self):
        self.write('ranks = [3, 4]\nworkload.pattern = "wrong-wait"\n'
                   'engine = {fast_path = "always", polling = "waited"}\n')
        self.pollab("run", "study.toml", "--out", "out", "--shard", "1/2", status=1)
        text = self.render("out")["text"]
        self.assertIn("these are 1 of the sweep's 2 runs", text)
        self.assertIn("hang", text)

    def test_a_folder_without_results_is_refused(self):
        self.assert_refused(["report", "."], "run.json")
