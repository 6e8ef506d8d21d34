"""pollab tune: what it finds, what it writes, and what it refuses."""
# labels: release-only
import json
import math
import re
import subprocess
import xml.etree.ElementTree

from mpi_support import MpiTest, build
from support import PLUGIN, ROOT, CliTest, column, contents, parse_csv, settings

HALO = """\
ranks = 8
[workload]
pattern = "halo"
bytes = "1 KiB"
iterations = 8
warmup = 20
"""
GRID = {"engine.fast_path": "[off,adaptive,always]", "engine.polling": "[full,targeted]",
        "engine.ring_slot_bytes": "[512,2048,16384]", "engine.receive_queue_entries": "[64,256]"}
SEARCH = [word for key, values in GRID.items() for word in ("--search", f"{key}={values}")]
TWO = ["--search", "engine.fast_path=[off,always]"]


class TuneCase(CliTest):
    def tune(self, *arguments, **options):
        done = self.pollab("tune", *arguments, "--quiet", "--format", "json", **options)
        tables = json.loads(done.stdout)
        return {**tables, **tables["result"][0],
                "best": {line["key"]: line["best"] for line in tables["best"]},
                "figure": tables["result"][0].get("best"), "notes": done.stderr,
                "trials": tables["trials"]}

    def run_best(self, tuned, *arguments):
        """Runs tuned/best.toml from its own folder, on the seeds that confirmed it."""
        outer, self.folder = self.folder, self.folder / "tuned"
        rows = self.rows("best.toml", "--quiet", *arguments,
                         *settings(seed=tuned["first_new_seed"], repetitions=tuned["new_seeds"]))
        self.folder = outer
        return rows

    def assert_best_repeats(self, tuned):
        rows = self.run_best(tuned)
        times = [math.log(float(row["time_us"])) for row in rows]
        self.assertAlmostEqual(math.exp(sum(times) / len(times)), tuned["figure"], places=4)
        return rows


class FindingTest(TuneCase):
    def test_a_whole_search_agrees_with_a_sweep_and_keeps_the_limit(self):
        path = self.write(HALO)
        swept = self.rows(path, "--quiet", *(word.replace("--search", "--set") for word in SEARCH))
        fitting = [row for row in swept if float(row["pinned_mib_per_rank"]) <= 3.5]
        self.assertTrue(0 < len(fitting) < len(swept))
        tuned = self.tune(path, *SEARCH, "--trials", 99, "--limit", "pinned_mib_per_rank=3.5",
                          "--out", "tuned")
        # Without rings, neither the strategy nor the slot counts.
        self.assertEqual(tuned["settings"], (1 + 2 * 2 * 3) * 2)
        self.assertIn("skipped", column(tuned["trials"], "status"))
        found = tuned["trials"][tuned["best_trial"] - 1]
        least = min(float(row["time_us"]) for row in fitting)
        self.assertAlmostEqual(found["time_us"] / least, 1, delta=0.001)
        self.assertEqual(tuned["first_new_seed"], 2)
        for row in self.assert_best_repeats(tuned):
            self.assertLessEqual(float(row["pinned_mib_per_rank"]), 3.5)

    def test_the_usual_search_gains_and_writes_everything(self):
        done = self.pollab("tune", self.write(HALO), "--trials", 30, "--out", "tuned",
                           "--limit", "pinned_mib_per_rank=8 MiB", *settings(workload__bytes=8))
        self.assertIn("[30/30]", done.stderr)
        plain, rings = map(float, column(self.rows(self.write(HALO), *settings(
            workload__bytes=8, engine__fast_path="[adaptive,always]")), "time_us"))
        self.assertLess(rings, 0.98 * plain)
        gain_percent = float(re.search(r"a gain of ([\d.]+)%", done.stdout)[1])
        self.assertAlmostEqual(gain_percent, 100 * (1 - rings / plain), delta=0.5)
        self.assertNotIn("waited", done.stderr)
        files = contents(self.folder / "tuned")
        self.assertEqual(files["summary.txt"].decode(), done.stdout)
        xml.etree.ElementTree.fromstring(files["trade.svg"])
        trade = [row for row in parse_csv(files["trade.csv"].decode()) if row["mark"].isalpha()]
        sizes, times = ([float(row[name]) for row in trade]
                        for name in ("pinned_mib_per_rank", "time_us"))
        self.assertGreater(len(trade), 1)
        self.assertEqual((sizes, times), (sorted(sizes), sorted(times, reverse=True)))

    def test_a_fifth_of_the_runs_comes_near_a_best_that_few_settings_reach(self):
        search = [self.write(HALO), "--out", "tuned", "--resume", "--no-ranges",
                  *settings(workload__pattern="incast", workload__iterations=16, ranks=24,
                            workload__warmup=8, workload__bytes=256),
                  "--limit", "pinned_mib_per_rank=2"]
        for key in ("fast_path=[adaptive,always]", "polling=[full,targeted,doorbell]",
                    "ring_threshold=[1,256]", "eager_limit=[1024,16384]", "ring_slots=[4,32]",
                    "ring_slot_bytes=[512,2048,8192]"):
            search += ["--search", "engine." + key]
        whole = self.tune(*search, "--trials", 999)
        times = sorted(row["time_us"] for row in whole["trials"] if row["status"] == "fits")
        self.assertGreater(times[len(times) // 4], 1.02 * times[0])
        part = self.tune(*search)
        ran = [row for row in part["trials"] if row["status"] != "skipped"]
        self.assertLessEqual(len(ran), whole["settings"] / 5)
        self.assertLess(part["trials"][part["best_trial"] - 1]["time_us"], 1.02 * times[0])

    def test_the_gain_at_the_corners_is_simulated_there(self):
        tuned = self.tune(self.write(HALO), *TWO)
        self.assertLess(tuned["gain_against"], tuned["gain_percent"])
        self.assertLess(tuned["gain_percent"], tuned["gain_for"])
        self.assertLess(tuned["gain_against"], 1)
        self.assertFalse(tuned["survives_ranges"])
        copied = ["--search", "engine.eager_limit=[0,1024]", *settings(engine__eager_limit=0)]
        self.assertTrue(self.tune("study.toml", *copied)["survives_ranges"])
        self.assertIsNone(self.tune("study.toml", *TWO, "--no-ranges")["survives_ranges"])

    def test_the_measure_and_a_limit_each_know_which_way_is_better(self):
        path = self.write(HALO)
        for options, choice in [(["--measure", "bandwidth_mb_s"], "always"),
                                (["--measure", "pinned_mib_per_rank"], "off"),
                                (["--measure", "pinned_mib_per_rank", "--limit", "ring_messages=1"],
                                 "always")]:
            self.assertEqual(self.tune(path, *TWO, "--no-ranges", *options)["best"],
                             {"engine.fast_path": choice})

    def test_when_nothing_fits_it_says_what_takes_the_memory(self):
        done = self.pollab("tune", self.write(HALO), *SEARCH, "--limit", "pinned_mib_per_rank=1",
                           "--out", "tuned", status=1)
        self.assertIn("engine.receive_queue_entries=64", done.stdout.split("The nearest is")[1])
        self.assertRegex(done.stdout, r"It pins 3\.\d+ MiB a rank: 3\.0 MiB of buffers")
        self.assertFalse((self.folder / "tuned/best.toml").exists())

    def test_a_short_search_still_finds_what_fits(self):
        tuned = self.tune(self.write(HALO), "--trials", "3", "--no-ranges",
                          "--limit", "pinned_mib_per_rank=1")
        self.assertEqual(tuned["best"]["engine.eager_limit"], "1 KiB")

    def test_a_steps_time_can_be_limited(self):
        path = self.write('ranks = 2\nworkload.pattern = "steps"\nworkload.iterations = 2\n'
                          '[[workload.step]]\nname = "Work"\npattern = "compute"\n')
        tuned = self.tune(path, "--search", "workload.step.Work.compute=[1us,9us]", "--no-ranges",
                          "--limit", "step.Work.max_us=2us")
        self.assertEqual(sorted(column(tuned["trials"], "status")), ["fits", "over"])

    def test_settings_that_hang_are_passed_over(self):
        path = self.write("ranks = 3\nworkload.pattern = 'wrong-wait'\n"
                          "engine.fast_path = 'always'\nengine.polling = ['waited', 'targeted']\n")
        tuned = self.tune(path)
        self.assertEqual(column(tuned["trials"], "status"), ["failed", "fits"])
        self.assertEqual(tuned["best"], {"engine.polling": "targeted"})

    def test_set_holds_a_key_and_other_lists_are_points_to_suit(self):
        tuned = self.tune(self.write(HALO), "--trials", 8, "--out", "tuned", "--no-ranges",
                          *settings(engine__polling="doorbell", ranks="[4,8]"))
        self.assertNotIn("engine.polling", tuned["trials"][0])
        self.assertEqual(column(tuned["points"], "point"), ["ranks=4", "ranks=8"])
        self.assert_best_repeats(tuned)

    def test_real_ranks_are_confirmed_on_five_further_runs(self):
        path = self.write("ranks = 2\n[workload]\npattern = 'pingpong'\niterations = 8\nwarmup = 0")
        tuned = self.tune(path, *TWO, "--backend", "shm")
        self.assertEqual((tuned["first_new_seed"], tuned["new_seeds"]), (4, 5))
        self.assertIsNone(tuned["survives_ranges"])


class BestFileTest(TuneCase, MpiTest):
    def test_steps_rules_variants_and_files_survive(self):
        self.write((ROOT / "simmodels/profiles/sdr.toml").read_bytes(), "my study/own.toml")
        path = self.write(f"""\
            name = 'a "study" # é'
            ranks = 8
            plugins = ["{PLUGIN}"]
            platform.profile = "own.toml"
            workload.pattern = "steps"
            workload.iterations = 4
            [[workload.step]]
            name = "the exchange"
            pattern = "halo"
            [[workload.step]]
            pattern = "allreduce"
            [[rule]]
            above.ranks = 4
            workload.warmup = 3
            [[variant]]
            name = "one"
            engine.ring_slots = 4
            [[variant]]
            name = "two"
            engine.fast_path = "off"
            """, "my study/study.toml")
        tuned = self.tune(path, *TWO, "--search", "workload.step.the exchange.bytes=[64,4096]",
                          "--out", "tuned")
        self.assertEqual(tuned["best"]["workload.step.the exchange.bytes"], "64 B")
        self.assertIn("variant two", column(tuned["trade"], "role"))
        self.assert_best_repeats(tuned)

    def test_a_program_is_found_and_given_its_variable(self):
        program = build(self.folder / self.write("""\
            #include <mpi.h>
            #include <stdlib.h>
            int main(int argc, char** argv) {
              MPI_Init(&argc, &argv);
              for (int left = abs(atoi(getenv("ROUNDS")) - atoi(getenv("BEST"))); left >= 0; --left)
                MPI_Barrier(MPI_COMM_WORLD);
              return MPI_Finalize();
            }
            """, "rounds.c"))
        self.write(program.read_bytes(), "my study/rounds")
        (self.folder / "my study/rounds").chmod(0o755)
        path = self.write("""\
            ranks = 2
            platform.compute_scale = 0
            [workload]
            pattern = "program"
            command = "./rounds"
            environment = ["BEST=20", "ROUNDS=1"]
            """, "my study/study.toml")
        tuned = self.tune(path, "--search", "workload.environment.ROUNDS=[100,3,20]",
                          "--out", "tuned")
        self.assertEqual(tuned["best"], {"workload.environment.ROUNDS": "20"})
        self.assert_best_repeats(tuned)


class VariablesTest(TuneCase):
    def exported(self, name):
        printed = subprocess.check_output(
            ["env", "-i", "sh", "-c", f". tuned/{name}; env"], cwd=self.folder, text=True)
        return dict(line.split("=", 1) for line in printed.splitlines() if line[:4] != "PWD=")

    def test_they_give_the_same_run_and_open_mpi_knows_them(self):
        path = self.write(HALO)
        tuned = self.tune(path, "--search", "engine.ring_threshold=[2,500]", "--out", "tuned",
                          "--search", "engine.ring_slot_bytes=[256,2048]", "--no-ranges")
        self.assertEqual(tuned["best"]["engine.ring_threshold"], "2")
        self.assertEqual(self.rows(path, "--mv2-env", env=self.exported("mvapich2.env")),
                         self.rows("tuned/best.toml"))
        variables = self.exported("openmpi.env")
        self.assertEqual(variables["OMPI_MCA_btl_openib_eager_rdma_threshold"], "2")
        known = subprocess.check_output(
            ["ompi_info", "--param", "btl", "openib", "--level", "9", "--parsable"], text=True)
        for name in variables:
            self.assertIn(f":{name.removeprefix('OMPI_MCA_')}:value:", known)


class FolderTest(TuneCase):
    def search(self, *options, **more):
        return self.pollab("tune", "study.toml", "--trials", 12, "--out", "tuned", "--no-ranges",
                           *options, **more)

    def test_a_search_that_was_cut_off_ends_the_same_with_any_jobs(self):
        self.write(HALO)
        whole = self.search("--jobs", 1).stdout
        runs = self.folder / "tuned/state/runs.jsonl"
        saved = runs.read_bytes()
        runs.write_bytes(saved[:len(saved) // 2])
        self.assertEqual(self.search("--resume", "--jobs", 3).stdout, whole)
        self.assertCountEqual(runs.read_bytes().splitlines(), saved.splitlines())

    def test_saved_runs_are_used_and_guarded(self):
        self.write(HALO)
        self.search()
        runs = self.folder / "tuned/state/runs.jsonl"
        heading, first, *rest = runs.read_text().splitlines(keepends=True)
        marked = json.loads(first)
        marked["outcome"]["measurement"]["time_us"] = 777
        runs.write_text(heading + json.dumps(marked) + "\n" + "".join(rest))
        self.assertIn("777.000", self.search("--resume").stdout)

        before = contents(self.folder / "tuned")
        self.assertIn("--resume takes it up", self.search(status=2).stderr)
        self.assertIn("another scenario",
                      self.search("--resume", "--set", "ranks=4", status=2).stderr)
        self.assert_refused(["tune", "tuned/best.toml", "--out", "tuned", "--force"], "an input")
        self.assertEqual(contents(self.folder / "tuned"), before)
        runs.write_text(heading + "{}\n")
        self.assertIn("runs.jsonl: line 2", self.search("--resume", status=2).stderr)
        runs.write_text(heading.replace("1", "2"))
        self.assertIn("format version 2", self.search("--resume", status=2).stderr)
        self.assertNotIn("777.000", self.search("--force").stdout)

    def test_bad_input_is_refused_with_the_remedy(self):
        path = self.write(HALO)
        self.write("mine", "taken/best.toml")
        for options, phrase in [
                (["--limit", "pinned_mib=32"], "did you mean"),
                (["--limit", "pinned_mib_per_rank"], "COLUMN=VALUE"),
                (["--limit", "pinned_mib_per_rank=lots"], "--limit pinned_mib_per_rank=lots"),
                (["--limit", "fairness=0.9"], "do not report it"),
                (["--search", "engine.ring_slot"], 'did you mean "engine.ring_slots"'),
                (["--search", "engine.ring_slots=[0,4]"], "--search: engine.ring_slots"),
                (["--search", "engine.idle_rings"], "give its values"),
                (["--search", "engine.spin_time"], "no effect under engine.wait=spin"),
                (["--search", "seed=[1,2]"], "luckiest"),
                (["--resume"], "--out"),
                (["--out", "taken"], "in the way")]:
            with self.subTest(options):
                self.assert_refused(["tune", path, "--quiet", *options], phrase)
