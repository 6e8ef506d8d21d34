"""The pattern "matrix", and the files that it reads."""
import json
import shutil

from support import ROOT, CliTest

STUDY = '[workload]\npattern = "matrix"\nmatrix = "traffic.csv"\niterations = 2\n'
CSV = "source,destination,messages,bytes\n0,1,3,3001\n1,2,1,50000\n2,0,2,0\n2,2,1,8\n0,1,1,1024\n"
# From Open MPI 4.1.4. Each of three ranks sends the next five messages of 100, 200 or 300 bytes,
# and then takes part in an allreduce and a barrier.
MONITORING = ROOT / "tests/fixtures/open-mpi-monitoring"


class Matrix(CliTest):
    def setUp(self):
        super().setUp()
        self.write(STUDY)

    def sent(self, *options):
        """Ranks, and the messages and bytes of one iteration."""
        [row] = self.rows("study.toml", *options)
        return int(row["ranks"]), int(row["messages"]) / 2, int(row["message_bytes"]) / 2

    def test_an_iteration_sends_every_row(self):
        self.write(CSV, "traffic.csv")
        self.assertEqual(self.sent(), (3, 8, 54033))
        self.assertEqual(self.sent("--set", "ranks=5"), (5, 8, 54033))
        self.assertEqual(self.sent("--backend", "shm"), (3, 8, 54033))
        self.assert_refused(["run", "study.toml", "--set", "ranks=2"], "names rank 2", "ranks = 3")

    def test_it_can_be_a_step(self):
        self.write(CSV, "in/traffic.csv")
        [row] = self.rows(self.write(
            'ranks = 3\nworkload.pattern = "steps"\nworkload.iterations = 4\n[[workload.step]]\n'
            'pattern = "matrix"\nmatrix = "traffic.csv"\nevery = 2\n', "in/study.toml"))
        self.assertEqual(row["messages"], "16")

    def test_a_spreadsheets_file_gives_the_same(self):
        self.write(CSV, "traffic.csv")
        clean = self.rows("study.toml")
        self.write('\ufeffTraffic, all;;;;\r\n;;;;\r\nNote;"Bytes";SOURCE; Destination ;Messages'
                   '\r\n"a; ""b""";3.001;0;1;3\r\n;;;;\r\n\r\n;5,00E+04;1;2;1,0\r\n;0;2;0;2\r\n'
                   ";8;2;2;1\r\n;1\u00a0024;0;1;1".encode(), "traffic.csv")
        self.assertEqual(self.rows("study.toml"), clean)

    def test_bad_rows_are_refused_with_their_line(self):
        for row, *phrases in (("1,2,3", "rank 1", "bytes", "cut short"),
                              ("1,2,0,8", "rank 1 to rank 2", "no messages"),
                              ("1,-2,1,8", "rank 1", "destination"),
                              ("1,2,1.5,8", "messages", "whole number"),
                              ("1,2,1,1,024", "5 cells"),
                              ("1,2,1,1.000", "decimal point"),
                              ("1,2,1,2000000000", "1 GiB"),
                              ("1,2,2000000000,8", "at most 1000000000 messages"),
                              ("1,9999999,1,8", "at most 1048576 ranks"),
                              ("#REF!,2,1,8", "source", "#ref!"),
                              ("Total,,8,54033", "source")):
            with self.subTest(row):
                self.write(CSV + row, "traffic.csv")
                self.assert_refused(["run", "study.toml"], "study.toml:3", "traffic.csv:7",
                                    *phrases)
        self.write(CSV.replace("bytes", "size"), "traffic.csv")
        self.assert_refused(["run", "study.toml"], "source,destination,messages,bytes")
        self.write(CSV.split("\n")[0], "traffic.csv")
        self.assert_refused(["run", "study.toml"], "no messages")

    def test_open_mpis_monitoring_counts_each_message_once(self):
        for name in ("", "ring", "printed.txt"):
            with self.subTest(name):
                self.assertEqual(self.sent("--set", f"workload.matrix={MONITORING / name}"),
                                 (3, 15 + 8, 3000 + 32))

    def test_incomplete_monitoring_is_refused(self):
        run = ["run", "study.toml", "--set", "workload.matrix=saved"]
        saved = shutil.copytree(MONITORING, self.folder / "saved")
        last = saved / "ring.2.prof"
        text = last.read_text()
        last.write_text(text[:text.index("msgs")])
        self.assert_refused(run, "ring.2.prof:2", "rank 2", "cut short")
        last.write_text(text[:text.index("# OSC")])
        self.assert_refused(run, "ring.2.prof is cut short")
        last.write_text(text * 2)
        self.assert_refused(run, "listed twice")
        last.unlink()
        self.assert_refused(run, "rank 2 of 3")

    def test_a_file_that_may_not_mean_what_it_says_is_noted(self):
        self.write(CSV, "traffic.csv")
        self.assertNotIn("traffic.csv", self.pollab("run", "study.toml").stderr)
        self.write("source,destination,messages,bytes\n1,2,1,10", "traffic.csv")
        notes = self.pollab("run", "study.toml").stderr
        self.assertIn("cut short", notes)
        self.assertIn("count from 0", notes)

    def test_results_keep_the_checksum(self):
        self.write(CSV, "traffic.csv")
        self.pollab("run", "study.toml", "--out", "out")
        files = json.loads((self.folder / "out/run.json").read_text())["inputs"]["workload_files"]
        self.assertEqual(self.rows("out"), self.rows("study.toml"))
        self.write(CSV + "1,0,1,8\n", "traffic.csv")
        self.assert_refused(["run", "out"], "has changed", files["traffic.csv"]["checksum"])
