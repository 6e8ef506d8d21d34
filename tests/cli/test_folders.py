"""Results folders: saving, repeating, resuming, sharding and merging."""
# labels: release-only
import json
import re
import resource
import shutil
import signal
import subprocess

from support import (PINGPONG, PLUGIN, POLLAB, ROOT, TWO_VARIANTS, CliTest, column, contents,
                     parse_csv, settings)

SWEEP = "repetitions = 2\n" + PINGPONG + 'bytes = [8, 512, "32 KiB"]\n' + TWO_VARIANTS

PLATFORM_FILE = """\
<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="c" prefix="n" suffix="" radical="1-4" speed="1Gf" bw="2GBps" lat="1us"/>
</platform>
"""


def limit_file_size():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))


class FolderTest(CliTest):
    def setUp(self):
        super().setUp()
        self.printed = self.pollab("run", self.write(SWEEP), "--out", "whole",
                                   "--format", "csv").stdout

    def contents(self, name):
        return contents(self.folder / name)


class Saving(FolderTest):
    def test_the_folder_holds_the_rows_and_what_they_came_from(self):
        files = self.contents("whole")
        self.assertEqual(files["results.csv"].decode(), self.printed)
        record = json.loads(files["run.json"])
        self.assertEqual((record["format_version"], record["seed"]), (1, 1))
        self.assertIn(record["pollab_version"], self.pollab("--version").stdout)
        self.assertEqual(record["settings"]["workload.bytes"], [8, 512, 32768])
        self.assertIn("origin", record["profiles"]["edr"]["parameters"]["platform.link_latency"])

    def test_results_are_replaced_only_by_force_and_never_by_a_bad_scenario(self):
        before = self.contents("whole")
        again = ["run", "study.toml", "--out", "whole"]
        self.assert_refused(again, "--force", "--resume")
        self.assert_refused([*again, "--force", *settings(ranks=1)], "ranks")
        self.assert_refused([*again, "--resume", *settings(seed=2)], "differ in seed")
        self.assertEqual(self.contents("whole"), before)

        (self.folder / "whole/notes.txt").write_text("mine")
        self.pollab(*again, "--force", *settings(repetitions=1))
        after = self.contents("whole")
        self.assertEqual(len(parse_csv(after["results.csv"].decode())), 6)
        self.assertEqual(after["notes.txt"], b"mine")

    def test_a_forced_run_that_cannot_start_keeps_the_old_results(self):
        before = self.contents("whole")
        self.assert_refused(["run", "study.toml", "--out", "whole", "--force", "--backend", "verbs",
                             *settings(verbs__device="absent0")])
        self.assertEqual(self.contents("whole"), before)

    def test_force_keeps_the_old_results_until_new_ones_end_without_an_error(self):
        self.write("a report of the old results", "whole/report.html")
        before = self.contents("whole")
        again = ["run", "study.toml", "--out", "whole",
                 *settings(workload__bytes="1MiB", workload__iterations=1, workload__warmup=0)]
        for _ in range(2):
            done = self.pollab(*again, "--force", "--memory", "1MiB", status=1)
        self.assertIn("whole/before-force", done.stderr)
        self.assertEqual(self.contents("whole/before-force/1"), before)

        self.pollab(*again, "--resume")
        self.assertEqual(set(self.contents("whole")), {"results.csv", "rows.jsonl", "run.json"})

    def test_a_forced_merge_that_cannot_write_keeps_the_old_results(self):
        before = self.contents("whole")
        self.pollab("run", "study.toml", "--out", "other", *settings(seed=2))
        done = self.pollab("merge", "other", "--out", "whole", "--force", status=2,
                           preexec_fn=limit_file_size)
        self.assertNotIn("--resume", done.stderr)
        self.assertEqual(self.contents("whole/before-force/1"), before)

    def test_one_shard_does_not_take_the_place_of_a_whole_sweep(self):
        before = self.contents("whole")
        self.pollab("run", "study.toml", "--out", "whole", "--force", "--shard", "1/2")
        self.assertEqual(self.contents("whole/before-force/1"), before)

    def test_a_platform_file_with_latency_by_coordinates_is_refused(self):
        peers = "".join(f'<peer id="n{at}" coordinates="{at}0 0 0" speed="1Gf" bw_in="1GBps" '
                        'bw_out="1GBps"/>' for at in (1, 2))
        self.write(re.sub("<cluster.*/>", f'<zone id="z" routing="Vivaldi">{peers}</zone>',
                          PLATFORM_FILE), "far.xml")
        self.assert_refused(["run", "study.toml", *settings(platform__topology="far.xml")],
                            "Vivaldi")

    def test_a_file_named_by_set_is_read_anew(self):
        def edit(latency):
            self.write('version = 1\nbase = "edr"\n[parameters]\n'
                       f'post_cost = {{ value = "{latency}", origin = "assumed" }}\n', "mine.toml")
            self.write(PLATFORM_FILE.replace("1us", latency), "mine.xml")

        for assignment in "platform.profile=mine.toml", "platform.topology=mine.xml":
            named = ["--set", assignment]
            edit("1us")
            first = self.rows("study.toml", *named, "--out", "first", "--force")
            edit("2us")
            self.assertEqual(self.rows("first"), first)
            edited = self.rows("first", *named)
            self.assertNotEqual(edited, first)
            self.assertEqual(edited, self.rows("study.toml", *named))

    def test_a_folder_from_before_a_cost_was_modelled_still_runs(self):
        path = self.folder / "whole/run.json"
        record = json.loads(path.read_text())
        del record["inputs"]["programs"]
        del record["profiles"]["edr"]["parameters"]["platform.match_cost"]
        path.write_text(json.dumps(record))
        self.assertEqual(self.rows("whole"),
                         self.rows("study.toml", *settings(platform__match_cost="0ns")))

    def test_a_run_is_repeated_from_its_folder_alone(self):
        shutil.copy(ROOT / "simmodels/profiles/sdr.toml", self.folder / "mine.toml")
        shutil.copy(PLUGIN, self.folder / "mine.so")
        self.write(PLATFORM_FILE, "mine.xml")
        first = self.rows("study.toml", "--out", "first", "--plugin", "mine.so", *settings(
            platform__topology="mine.xml",
            platform__profile="mine.toml", engine__polling="mine", engine__spin_time="1.5us"))
        for name in ("study.toml", "mine.toml", "mine.so", "mine.xml"):
            (self.folder / name).unlink()
        (self.folder / "first").rename(self.folder / "moved")
        self.assertEqual(self.rows("moved"), first)
        self.assertEqual(self.rows("moved/run.json", "--out", "moved", "--force"), first)
        self.assertEqual(self.rows("moved", *settings(workload__bytes=8)), first[:4])

    def test_a_damaged_or_newer_folder_is_named(self):
        record = self.folder / "whole/run.json"
        text = record.read_text()
        record.write_text(text.replace('"format_version": 1', '"format_version": 99'))
        self.assert_refused(["run", "whole"], "run.json", "version 99")
        record.write_text(text[:200])
        self.assert_refused(["run", "whole"], "run.json", "damaged")


class Resuming(FolderTest):
    def assert_resumes(self, *source):
        done = self.pollab("run", *source, "--out", "part", "--resume", "--format", "csv")
        self.assertEqual(done.stdout, self.printed)
        self.assertEqual(self.contents("part"), self.contents("whole"))
        self.assertNotIn("[1/12]", done.stderr)

    def test_after_a_kill(self):
        with subprocess.Popen([POLLAB, "run", "study.toml", "--out", "part"], cwd=self.folder,
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            self.assertIn(b"[1/12]", process.stderr.readline())
            process.kill()
        self.assert_resumes("study.toml")

    def test_after_a_write_that_was_cut_short(self):
        shutil.copytree(self.folder / "whole", self.folder / "part")
        (self.folder / "part/results.csv").unlink()
        journal = self.folder / "part/rows.jsonl"
        journal.write_bytes(journal.read_bytes()[:5000])
        self.assert_resumes("part")

    def test_after_the_disk_takes_no_more(self):
        shutil.copytree(self.folder / "whole", self.folder / "part",
                        ignore=shutil.ignore_patterns("results.csv", "rows.jsonl"))
        done = self.pollab("run", "part", "--out", "part", "--resume", status=2,
                           preexec_fn=limit_file_size)
        self.assertIn("make room and run again with --resume", done.stderr)
        self.assertFalse((self.folder / "part/results.csv").exists())
        self.assert_resumes("study.toml")

    def test_compare_prints_a_saved_real_run_without_running_it(self):
        self.write(PINGPONG + TWO_VARIANTS)
        saved = self.rows("study.toml", "--backend", "shm", "--out", "real")
        compared = self.rows("real", "--out", "real", "--resume", command="compare")
        self.assertEqual(column(compared, "time_us"), column(saved, "time_us"))

    def test_a_complete_folder_is_printed_without_a_write(self):
        done = self.pollab("run", "whole", "--out", "whole", "--resume", "--format", "csv",
                           preexec_fn=limit_file_size)
        self.assertEqual(done.stdout, self.printed)

    def test_an_error_is_tried_again(self):
        arguments = ["study.toml", "--out", "big", *settings(workload__bytes="1MiB",
                                                             workload__iterations=1)]
        self.assertEqual(set(column(self.rows(*arguments, "--memory", "1MiB", status=1), "status")),
                         {"error"})
        self.assertEqual(set(column(self.rows(*arguments, "--resume"), "status")), {"ok"})


class Sharding(FolderTest):
    def shards(self, count):
        names = [f"{number}-of-{count}" for number in range(1, count + 1)]
        sizes = [len(self.rows("study.toml", "--shard", f"{number}/{count}", "--out", name))
                 for number, name in enumerate(names, 1)]
        self.assertLessEqual(max(sizes) - min(sizes), 1)
        return names

    def test_merged_shards_equal_one_machines_results(self):
        for count in (5, 13):
            self.pollab("merge", *reversed(self.shards(count)), "--out", "merged", "--force")
            self.assertEqual(self.contents("merged"), self.contents("whole"))

    def test_merge_names_what_is_missing_doubled_mismatched_or_unfinished(self):
        one, two, three = self.shards(3)
        self.pollab("run", "study.toml", "--shard", "3/3", "--out", "other", *settings(seed=9))
        merge = ["merge", "--out", "merged"]
        self.assert_refused([*merge, one, three], "shard 2/3 is missing")
        self.assert_refused([*merge, one, two, two, three], "shard 2/3 is doubled")
        self.assert_refused([*merge, one, two, "other"], "other is mismatched", "seed")
        self.assert_refused([*merge, one, two, "whole"], "whole is mismatched")
        self.assert_refused(["merge", one, two, three, "--out", "whole"], "--force")
        self.assert_refused(["merge", one, two, three, "--out", one, "--force"], "of the shards")
        (self.folder / two / "rows.jsonl").unlink()
        self.assert_refused([*merge, one, two, three], "shard 2/3 is unfinished")
        self.assertFalse((self.folder / "merged").exists())

        self.pollab("run", two, "--out", two, "--resume")
        self.pollab(*merge, one, two, three)
        self.assertEqual(self.contents("merged"), self.contents("whole"))
