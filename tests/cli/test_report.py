# labels: release-only
import json
import shutil
from collections import Counter

from report_support import SVG, ReportTest
from support import PINGPONG, ROOT, TWO_VARIANTS, column, settings

SCALING = PINGPONG.replace("ranks = 2", "ranks = [2, 64, 4096]") + TWO_VARIANTS
GRID = PINGPONG.replace("ranks = 2", "ranks = [2, 16, 128]") + "bytes = [8, 512]\n" + TWO_VARIANTS
MARKUP = "=1+1;</script><img src=x onerror=\"document.title='ran'\"><!-- RUNS_AS_JSON"
FIXTURES = ROOT / "tests/fixtures"
STEPS = """\
ranks = 8
[workload]
pattern = "steps"
iterations = 4
[[workload.step]]
name = "work"
pattern = "compute"
compute = "50 us"
[[workload.step]]
name = "gather"
pattern = "incast"
"""


def rounded(rows, name):
    return [f"{float(text):.6f}" for text in column(rows, name)]


def amounts(rows, name, variant):
    return {row["part"]: float(row[name]) for row in rows if row["variant"] == variant}


class Figures(ReportTest):
    def test_draws_and_saves_the_results_and_keeps_names_as_text(self):
        scenario = f"name = {json.dumps(MARKUP)}\n" + SCALING.replace('"full"', json.dumps(MARKUP))
        rows = self.rows(self.write(scenario), "--out", "out", "--no-ranges",
                         *settings(workload__iterations=200, platform__receive_latency="130ns"),
                         command="compare")
        rows.sort(key=lambda row: row["variant"] != "send-recv")
        self.show("out")

        self.assertEqual(self.page.evaluate("document.title"), f"{MARKUP}: pollab report")
        self.assertEqual(self.page.each("img"), [])
        self.assertIn(f"Crossover: {MARKUP} falls behind send-recv", self.page.one("#verdict"))
        self.assertEqual(self.table_column("standings", "variant"), ["send-recv", MARKUP])
        self.assertRegex(self.chart_text("measures"), r"between 64 and 4096 \(\d+ by interpol")

        saved = self.saved_csv("measures")
        for name in "variant", "ranks":
            self.assertEqual(column(saved, name), column(rows, name))
        self.assertEqual(saved[-1]["variant"], "'" + MARKUP)
        for name in "time_us", "time_us_low", "time_us_high", "likely_low_us", "likely_high_us":
            self.assertEqual(rounded(saved, name), column(rows, name))
        split = amounts(self.saved_csv("split"), "percent", "'" + MARKUP)
        self.assertAlmostEqual(split["waiting or polling"] / 100 * float(rows[-1]["rank_time_us"]),
                               float(rows[-1]["polling_us"]), places=4)

        picture = self.saved_svg("measures")
        self.assertLessEqual({node.tag.removeprefix(SVG) for node in picture.iter()},
                             {"svg", "g", "rect", "line", "path", "polygon", "text", "title"})
        self.assertIn(MARKUP, [node.text for node in picture.iter(SVG + "text")])
        self.assertEqual(len(picture.findall(".//*[@class='likely']")), 2)

        self.choose("measures", show="ratios")
        self.assertEqual(rounded(self.saved_csv("measures"), "time_us_ratio"),
                         column(rows, "ratio"))
        self.choose("measures", show="values", measure="pinned_mib_per_rank")
        self.assertEqual(rounded(self.saved_csv("measures"), "pinned_mib_per_rank"),
                         column(rows, "pinned_mib_per_rank"))

    def test_follows_the_scenarios_measure(self):
        scenario = 'measure = "fairness"\nranks = [5, 9]\nworkload.pattern = "probe-loop"\n'
        rows = self.rows(self.write(scenario + TWO_VARIANTS), "--out", "out",
                         *settings(workload__iterations=20))
        self.show("out")
        self.assertRegex(self.chart_text("measures"), "^Fairness.*Higher is better")
        self.assertCountEqual(rounded(self.saved_csv("measures"), "fairness"),
                              column(rows, "fairness"))

        self.pollab("report", "out", "--measure", "p99_us")
        self.assertIn('"judged":["p99_us"]', (self.folder / "out/report.html").read_text())
        self.assert_refused(["report", "out", "--measure", "overlap_fraction"], "no run in out has")

    def test_breaks_down_time_memory_and_traffic(self):
        _, full = self.rows(self.write(STEPS + TWO_VARIANTS), "--out", "out", "--explain")
        self.show("out")

        for scope in "whole", "phases":
            self.choose("path", path=scope)
            path = [row for row in self.saved_csv("path") if row["variant"] == "full"]
            self.assertAlmostEqual(sum(map(float, column(path, "time_us"))),
                                   float(full["time_us"]), places=4)
        self.assertLessEqual({"work", "gather"}, set(column(path, "phase")))

        steps = amounts(self.saved_csv("steps"), "time_us", "full")
        self.assertEqual(list(steps), ["work", "gather"])
        self.assertAlmostEqual(steps["gather"], float(full["step.gather.mean_us"]), places=5)

        memory = amounts(self.saved_csv("memory"), "pinned_mib", "full")
        self.assertAlmostEqual(memory["rings"], float(full["pinned_rings_mib"]), places=5)
        self.assertAlmostEqual(sum(memory.values()), float(full["pinned_mib_per_rank"]), places=5)

        self.choose("traffic", variant="full")
        cells = self.saved_csv("traffic")
        self.assertEqual(sum(map(int, column(cells, "messages"))), int(full["messages"]))
        self.assertEqual(Counter(column(cells, "to_first_rank")).most_common(1), [("0", 7)])
        self.assertEqual(len(self.page.each("#traffic .cell")), len(cells))

    def test_an_interval_that_the_axis_cuts_ends_in_an_arrowhead(self):
        self.pollab("run", self.write(PINGPONG), "--out", "out",
                    *settings(ranks="[2,4]", repetitions=2))
        path = self.folder / "out/rows.jsonl"
        rows = [json.loads(line) for line in path.read_text().splitlines()]
        for row, time_us in zip(rows, [1, 1.01, 1, 2], strict=True):
            row["outcome"]["measurement"].update(time_us=time_us, p99_us=time_us)
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        self.show("out", view="#axis=logarithmic")
        self.assertEqual(self.page.each(".interval", "node.querySelectorAll('.cut').length"),
                         [0, 2])
        self.assertIn("runs off the axis", self.chart_text("measures"))

    def test_many_variants_have_a_colour_each(self):
        variants = "".join(f'[[variant]]\nname = "v{n}"\nworkload.bytes = {8 * n}\n'
                           for n in range(1, 21))
        self.pollab("run", self.write(PINGPONG + variants), "--out", "out")
        self.show("out")
        styles = self.page.each("#measures .legend [role=checkbox]", """[
            node.querySelector("line").getAttribute("stroke"),
            node.querySelector("line").getAttribute("stroke-dasharray") +
                node.querySelector("path").getAttribute("d")]""")
        for in_colour_or_grey in zip(*styles):
            self.assertEqual(len(set(in_colour_or_grey)), 20)


class Views(ReportTest):
    def setUp(self):
        super().setUp()
        self.pollab("run", self.write(GRID), "--out", "out")
        self.show("out")

    def assert_all_show(self, point):
        self.assertEqual(set(self.page.each("select[name=point]", "node.value")), {point})
        for section in "split", "memory", "traffic":
            self.assertIn(f"at {point} ", self.chart_text(section))
        curves = point.split(", ")[1]
        self.assertIn(f"with {curves} ", self.chart_text("measures"))
        self.assertIn(f"{curves},", self.page.one("select[name=curves]", "node.value"))

    def test_menus_and_charts_follow_each_other_the_address_and_back(self):
        self.assert_all_show("ranks=128, workload.bytes=8")
        self.choose("memory", point="ranks=16, workload.bytes=512")
        self.assert_all_show("ranks=16, workload.bytes=512")
        link = self.page.evaluate("location.href")
        self.choose("measures", curves="workload.bytes=8, along ranks")
        self.assert_all_show("ranks=16, workload.bytes=8")
        self.page.back()
        self.assert_all_show("ranks=16, workload.bytes=512")
        self.page.back()
        self.assert_all_show("ranks=128, workload.bytes=8")

        self.page.open(link)
        self.assert_all_show("ranks=16, workload.bytes=512")
        self.assertEqual(self.page.one(":focus"), "Pinned memory")
        self.page.open(link + "&measure=gone")
        self.assertIn('have no measure "gone"', self.page.one("main > .warning", "node.innerText"))

    def test_the_keyboard_reaches_and_works_everything_in_a_narrow_window(self):
        self.page.resize(320)
        self.assertLessEqual(self.page.evaluate("document.documentElement.scrollWidth"), 320)
        self.assertEqual(set(self.page.each("svg text", """{
            const [text, chart] = [node, node.closest("svg")].map((n) => n.getBoundingClientRect());
            const isCut = text.left < chart.left - 1 || text.right > chart.right + 1;
            return isCut ? node.textContent : "";
        }""")), {""})

        self.page.evaluate("window.seen = new Set();"
                           "addEventListener('focusin', ({target}) => seen.add(target))")
        controls = "a, select, input, button, summary, [role=checkbox], .scroll"
        for _ in range(sum(self.page.each(controls, "node.checkVisibility()"))):
            self.page.press("Tab", settle=False)
        self.assertEqual(set(self.page.each(controls, "seen.has(node) || !node.checkVisibility()")),
                         {True})

        self.page.one("#measures [data-key=full]", "node.focus()")
        for drawn in ["send-recv"], ["send-recv", "full"]:
            self.page.press(" ")
            for shapes in "#measures .curve", "#memory .row":
                self.assertEqual(self.page.each(shapes, "node.ariaLabel"), drawn)

        self.page.one("#points [data-key=pinned_mib_per_rank]", "node.focus()")
        for order in "ascending", "descending":
            self.page.press("Enter")
            sizes = [float(text) for text in self.table_column("points", "pinned_mib_per_rank")]
            self.assertEqual(sizes, sorted(sizes, reverse=order == "descending"))
            self.assertEqual(self.page.one("#points [aria-sort]", "node.ariaSort"), order)


class Backends(ReportTest):
    def test_overlays_a_real_run_on_a_simulated_one(self):
        self.write(PINGPONG + TWO_VARIANTS)
        for backend in "sim", "shm":
            self.pollab("run", "study.toml", "--backend", backend, "--out", backend)
        self.show("sim", "shm")
        self.assertEqual(self.page.each("#measures .row", "node.ariaLabel"), [
            "send-recv (simulated)", "full (simulated)", "send-recv (shm)", "full (shm)"])
        text = self.page.one("#verdict")
        self.assertIn("a leader in common", text)
        self.assertIn("real runs vary", text)
        self.assertNotIn("differ in", text)

    def test_an_empty_chart_says_why(self):
        shutil.copytree(FIXTURES / "release-0.1/shm", self.folder / "shm")
        self.show("shm", view="#measure=polling_us")
        for section, reason in [("measures", "less than 100 ms"), ("split", "less than 100 ms"),
                                ("path", "only the backend sim"), ("traffic", "without a map"),
                                ("memory", "only the sum")]:
            self.assertIn(reason, self.page.one(f"#{section} .reason"))

    def test_a_chart_of_a_verbs_run_names_its_device(self):
        shutil.copytree(FIXTURES / "soft-roce", self.folder / "verbs")
        self.show("verbs")
        self.assertEqual(len(self.page.each("#measures .interval")), 4)
        self.assertEqual(len(self.page.each("#traffic .cell")), 2)
        self.assertIn("rxe0", " ".join(self.saved_svg("memory").getroot().itertext()))

    def test_warns_of_infeasible_points_and_of_unlike_folders(self):
        self.write(PINGPONG + TWO_VARIANTS)
        self.pollab("run", "study.toml", "--out", "one", *settings(platform__node_memory="1MiB"))
        self.pollab("run", "study.toml", "--out", "other", *settings(workload__bytes=4096))
        self.show("one", "other")
        self.assertIn("full at ranks=2 is infeasible", self.page.one("#verdict"))
        self.assertIn("the two folders differ in workload.bytes,", self.page.one("#verdict"))
        self.assertIn("crossed-out point is infeasible", self.chart_text("measures"))

    def test_says_what_failed_and_what_is_missing(self):
        self.write('ranks = [3, 4]\nworkload.pattern = "wrong-wait"\n'
                   'engine = {fast_path = "always", polling = "waited"}\n')
        self.pollab("run", "study.toml", "--out", "out", "--shard", "1/2", status=1)
        self.show("out")
        self.assertIn("these are 1 of the sweep's 2 runs", self.page.one("#verdict"))
        self.assertEqual([text for text in self.page.each(".reason") if "hung" not in text], [])
        self.assertEqual(self.page.each("svg"), [])

    def test_a_folder_without_results_is_refused(self):
        self.assert_refused(["report", "."], "run.json")
