"""Input past a limit, stored files that were edited, and `ulimit -f`."""
import json
import os
import resource
import subprocess

from mpi_support import build
from support import PINGPONG, POLLAB, ROOT, TWO_VARIANTS, CliTest, column, parse_csv, settings

DEEP_KEY = ".".join(["a"] * 40_000)
BARRIERS = ROOT / "tests/cli/numbered_barriers.c"


class Input(CliTest):
    def test_deep_text_is_refused_by_every_reader(self):
        self.write(PINGPONG)
        for text in f"{DEEP_KEY} = 1", f"[{DEEP_KEY}]", "a = " + "[" * 40_000:
            self.write("# deep\n" + text, "deep.toml")
            self.assert_refused(["run", "deep.toml"], "deep.toml:2: ", "at most 32")
            self.assert_refused(["run", "study.toml", *settings(platform__profile="deep.toml")],
                                "deep.toml:2: ", "at most 32")
        for value in f"{{{DEEP_KEY}=1}}", f"2\n{DEEP_KEY}=1", "[" * 40_000 + "]" * 40_000, "2\nb=1":
            self.assert_refused(["run", "study.toml", *settings(ranks=value)], "--set: ranks")

        self.pollab("run", "study.toml", "--out", "out")
        for name in "rows.jsonl", "run.json":
            path = self.write('{"a":' * 100_000 + "\n", "out/" + name)
            self.assert_refused(["report", "out"], path, "at most 32")
        self.assert_refused(["calibrate", "--readings", path, "--out", "new.toml"], "at most 32")

    def test_what_never_ends_is_refused_by_every_reader(self):
        self.pollab("run", self.write(PINGPONG), "--out", "out")
        for command in (["run", "/dev/zero"],
                        ["run", "study.toml", *settings(platform__profile="/dev/zero")],
                        ["calibrate", "--out", "new.toml", "--readings", "/dev/zero"],
                        ["calibrate", "--out", "new.toml", "--osu-latency", "/dev/zero",
                         "--osu-bw", "/dev/zero"]):
            self.assert_refused(command, "/dev/zero", "MiB, which is the limit")
        for name in "rows.jsonl", "run.json":
            path = self.folder / "out" / name
            os.truncate(path, 4 << 30)
            self.assert_refused(["report", "out"], name, "MiB, which is the limit")
            path.unlink()
            os.mkfifo(path)
            self.assert_refused(["report", "out"], name, "a pipe")

    def test_an_osu_log_has_at_most_2000_rows(self):
        rows = "".join(f"{size} {1 + size % 2 * 90}.00\n" for size in range(1, 20_000))
        log = self.write("# OSU MPI Latency Test v5.6\n# Size Latency (us)\n" + rows, "osu.log")
        self.assert_refused(["calibrate", "--out", "new.toml", "--osu-latency", log,
                             "--osu-bw", log], "osu.log:2003: ", "2000 rows, which is the limit")

    def test_a_scenario_may_come_through_a_pipe(self):
        self.assertEqual(self.rows("/dev/stdin", input=PINGPONG), self.rows(self.write(PINGPONG)))


class EditedFolder(CliTest):
    def setUp(self):
        super().setUp()
        self.saved = self.rows(self.write(PINGPONG + "bytes = [8, 64]\n" + TWO_VARIANTS),
                               "--out", "out")

    def test_the_member_of_run_json_is_named(self):
        path = self.folder / "out/run.json"
        sound = path.read_text()
        for place, value, phrase in (
                (["shard", "count"], -1, "shard.count: expected a whole number from 1 to"),
                (["shard", "runs"], 3, "shard.runs: expected 4, not 3"),
                (["runs"], 2.5, "runs: expected a whole number"),
                (["backend"], "gpu", "backend: expected one of sim"),
                (["profiles"], {}, "profiles.edr: it is missing"),
                (["settings", "workload.pattern"], None, "settings.workload.pattern"),
                (["settings", "platform.noise_duration"], "soon", "platform.noise_duration"),
                (["scenario", "variants"], [], "variants does not match"),
                (["axes"], ["ranks"], "axes is not the list"),
                (["scenario", "settings", "workload.bytes"], [8, 99], "rows.jsonl:3: this row")):
            record = parent = json.loads(sound)
            for name in place[:-1]:
                parent = parent[name]
            parent[place[-1]] = value
            path.write_text(json.dumps(record))
            for command in ["merge", "out", "--out", "merged"], ["report", "out"]:
                self.assert_refused(command, "run.json", phrase)

    def test_the_line_and_member_of_a_row_are_named(self):
        path = self.folder / "out/rows.jsonl"
        lines = path.read_text().splitlines(keepends=True)
        lines[1] = lines[1].replace('"time_us":', '"time_us":-')
        path.write_text("".join(lines))
        self.assert_refused(["report", "out"], "rows.jsonl:2: ", "outcome.measurement.time_us",
                            "--resume")

    def assert_edit_refused(self, folder, edit, *phrases):
        path = self.folder / folder / "rows.jsonl"
        sound = path.read_text()
        rows = [json.loads(line) for line in sound.splitlines()]
        edit(rows)
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        self.assert_refused(["compare", folder, "--out", folder, "--resume"], *phrases)
        path.write_text(sound)

    def test_figures_that_no_run_gives_are_refused(self):
        for name, value in ("standard_error_us", -1), ("time_us", 0):
            self.assert_edit_refused(
                "out", lambda rows: rows[1]["outcome"]["measurement"].update({name: value}),
                "rows.jsonl:2: ", name)

    def test_a_job_that_takes_no_time_opens(self):
        self.pollab("run", self.write(PINGPONG), "--out", "idle")
        path = self.folder / "idle/rows.jsonl"
        row = json.loads(path.read_text())
        row["outcome"]["measurement"].update(time_us=0, p99_us=0, cpu_busy_fraction=5.3)
        path.write_text(json.dumps(row) + "\n")
        self.pollab("report", "idle")

    def test_a_row_is_held_to_its_place_in_the_sweep(self):
        def swap_variants(rows):
            rows[0]["variant"], rows[1]["variant"] = 1, 0

        rules = ("[[rule]]\nwhen.variant = 'full'\nwhen.workload.bytes = 64\nskip = true\n")
        self.pollab("run", self.write(PINGPONG + "bytes = [8, 64]\n" + TWO_VARIANTS + rules),
                    "--out", "ruled")
        for folder in "out", "ruled":
            self.assert_edit_refused(folder, swap_variants, "rows.jsonl:", "index")
            self.assert_edit_refused(folder, lambda rows: rows[1].update(ranks=64),
                                     "rows.jsonl:2: ranks is 64")

    def test_files_as_an_editor_saves_them_still_open(self):
        for name in "run.json", "rows.jsonl":
            path = self.folder / "out" / name
            text = "\ufeff" + path.read_text().replace("\n", "\r\n\r\n").rstrip()
            path.write_bytes(text.encode())
        self.pollab("merge", "out", "--out", "merged")
        self.assertEqual(parse_csv((self.folder / "merged/results.csv").read_text()), self.saved)


def file_size_limit(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


class FileSizeLimit(CliTest):
    def assert_limit_is_blamed(self, *arguments, size=4096, **options):
        done = subprocess.run([POLLAB, *map(str, arguments)], cwd=self.folder, text=True,
                              stderr=subprocess.PIPE, **{"stdout": subprocess.PIPE, **options},
                              **file_size_limit(size))
        self.assertIn(done.returncode, (1, 2), done.stderr)
        self.assertIn(f"`ulimit -f` allows {size} bytes", done.stderr)
        self.assertNotIn("signal", done.stderr)

    def test_each_file_that_pollab_writes_names_the_limit(self):
        self.pollab("run", self.write(PINGPONG), "--out", "saved")
        self.assert_limit_is_blamed("run", "study.toml", "--out", "out")
        self.assert_limit_is_blamed("run", "study.toml", "--trace", "trace.json")
        self.assert_limit_is_blamed("report", "saved")
        self.assert_limit_is_blamed("merge", "saved", "--out", "merged")
        for command in ["list"], ["run", "saved", "--out", "saved", "--resume"]:
            with open(self.folder / "printed", "w") as printed:
                self.assert_limit_is_blamed(*command, size=100, stdout=printed)
        self.assertEqual(column(self.rows("study.toml", "--out", "out"), "status"), ["ok"])

    def test_so_does_each_file_in_memory(self):
        self.write(PINGPONG)
        self.assert_limit_is_blamed("run", "study.toml", size=0)
        self.assert_limit_is_blamed("run", "study.toml", "--backend", "shm")
        for backend in "sim", "shm":
            self.assert_limit_is_blamed("exec", "-n", 2, "--backend", backend,
                                        build(BARRIERS, "-DVERSION=1"))

    def test_a_full_disk_is_named(self):
        self.assertIn("No space left on device",
                      self.pollab("run", self.write(PINGPONG), "--trace", "/dev/full",
                                  status=1).stderr)
