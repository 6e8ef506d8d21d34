# labels: release-only
"""calibrate and validate, as a user runs them."""
import json
import os
import re
import statistics
import tomllib

from support import PINGPONG, ROOT, TWO_VARIANTS, CliTest, parse_csv, settings

SIZES = [1, 16, 64, 128, 256, 512, 1024, 4096, 16384, 65536, 262144]


def osu_table(title, heading, rows):
    lines = [f"# OSU MPI {title} Test v7.5", "# Datatype: MPI_CHAR.", f"# Size  {heading}"]
    lines += [f"{size:<10}{float(value):18.2f}" for size, value in rows]
    return "\r\n".join(["Job 4711 starts on 2 nodes", *lines, "done", ""]).encode()


def errors(rows):
    return [abs(float(row["error_percent"])) for row in rows]


class CalibrationTest(CliTest):
    def parameters(self, name):
        return tomllib.loads((self.folder / name).read_text())["parameters"]

    def simulate(self, pattern, figure, sizes, *options):
        self.write(PINGPONG)
        rows = self.rows("study.toml", *options, *settings(
            workload__pattern=pattern, workload__bytes=sizes, workload__warmup=2,
            workload__iterations=16 if pattern == "pingpong" else 2))
        return [float(row[figure]) for row in rows]

    def write_osu(self, *options):
        """What OSU would print on a simulated cluster."""
        latency = self.simulate("pingpong", "time_us", SIZES, *options)
        bandwidth = self.simulate("bandwidth", "bandwidth_mb_s", SIZES, *options)
        self.write(osu_table("Latency", "Avg Latency(us)", zip(SIZES, latency)), "lat.out")
        self.write(osu_table("Bandwidth", "Bandwidth (MB/s)", zip(SIZES, bandwidth)), "bw.out")
        return ["calibrate", "--osu-latency", "lat.out", "--osu-bw", "bw.out", "--out", "my.toml"]


class OsuTest(CalibrationTest):
    def test_a_fit_predicts_sizes_of_another_cluster_that_it_has_not_seen(self):
        send_recv = settings(engine__fast_path="off")
        cluster = send_recv + settings(platform__profile="fdr", platform__link_bandwidth=4)
        done = self.pollab(*self.write_osu(*cluster))
        self.assertIn("Channel: send-recv (the default", done.stdout)
        self.assertIn("median_error_percent", done.stdout)

        fitted = self.parameters("my.toml")
        self.assertAlmostEqual(fitted["link_bandwidth"]["value"], 4, delta=0.2)
        self.assertEqual(fitted["link_bandwidth"]["origin"], "fitted")
        self.assertIn("bw.out", fitted["link_bandwidth"]["source"])
        base = self.parameters(ROOT / "simmodels/profiles/edr.toml")
        for name in ("receive_latency", "completion_cost", "aligned_probe_curve", "probe_scale"):
            self.assertEqual(fitted[name], base[name], "OSU says nothing of what a ring saves")

        unseen = [8, 2048, 32768, 131072]
        mine = send_recv + settings(platform__profile="my.toml")
        for workload in (("pingpong", "time_us"), ("bandwidth", "bandwidth_mb_s")):
            for predicted, true in zip(self.simulate(*workload, unseen, *mine),
                                       self.simulate(*workload, unseen, *cluster)):
                self.assertAlmostEqual(predicted / true, 1, delta=0.08)

    def test_disturbed_rows_are_named_and_spoil_nothing(self):
        command = self.write_osu(*settings(engine__fast_path="off"))
        lines = (self.folder / "lat.out").read_text().splitlines()
        for size, factor in ((16, 1000), (64, 1.8)):
            line = 4 + SIZES.index(size)
            lines[line] = f"{size} {float(lines[line].split()[1]) * factor:.2f}"
        self.write("\n".join(lines), "lat.out")
        done = self.pollab(*command, "--format", "csv")
        self.assertIn("lat.out:6: left out as an outlier", done.stderr)
        self.assertIn("lat.out:7: an outlier", done.stderr)
        clean = [row for row in parse_csv(done.stdout)
                 if (row["bytes"], row["unit"]) != ("64", "us")]
        self.assertEqual(len(clean), 2 * len(SIZES) - 2)
        self.assertLess(max(errors(clean)), 12)

    def test_what_the_base_has_measured_is_kept(self):
        self.write('version = 1\nbase = "edr"\n[parameters]\n'
                   'copy_bandwidth = { value = 40, origin = "measured", source = "mine" }\n'
                   'pcie_bandwidth = { value = 15, origin = "measured", source = "mine" }\n',
                   "base.toml")
        self.pollab(*self.write_osu(*settings(engine__fast_path="off")), "--base", "base.toml")
        fitted = self.parameters("my.toml")
        self.assertEqual([(fitted[name]["value"], fitted[name]["origin"])
                          for name in ("copy_bandwidth", "pcie_bandwidth")],
                         [(40, "measured"), (15, "measured")])

    def test_a_value_on_a_bound_is_not_called_fitted(self):
        done = self.pollab(*self.write_osu(*settings(engine__fast_path="off")), "--base", "sdr")
        self.assertIn("pcie_latency ended on a bound", done.stderr)
        latency = self.parameters("my.toml")["pcie_latency"]
        self.assertEqual(latency["origin"], "assumed")
        self.assertIn("bound", latency["source"])

    def test_ring_results_are_fitted_through_rings(self):
        for name, title, heading, rows in (
                ("lat.out", "Latency", "Latency (us)", [(1, 2.0), (8, 2.0)]),
                ("bw.out", "Bandwidth", "Bandwidth (MB/s)", [(1, 4.0), (8, 32.0)])):
            self.write(osu_table(title, heading, rows), name)
        self.pollab("calibrate", "--osu-latency", "lat.out", "--osu-bw", "bw.out",
                    "--osu-channel", "ring", "--out", "my.toml")
        ring, send_recv = self.simulate("pingpong", "time_us", 8, *settings(
            platform__profile="my.toml", engine__fast_path="[always,off]"))
        self.assertAlmostEqual(ring, 2.0, delta=0.04)
        self.assertAlmostEqual(send_recv - ring, 0.08, delta=0.02)

    def test_bad_input_is_refused_and_nothing_is_overwritten(self):
        log = osu_table("Latency", "Latency (us)", [(1, 2.0)])
        self.write(log, "lat.out")
        both = ["calibrate", "--osu-latency", "lat.out", "--osu-bw", "lat.out"]
        self.assert_refused([*both, "--out", "my.toml"], "lat.out:2:", "not the output of osu_bw")
        self.assert_refused([*both, "--out", "lat.out"], "is not a profile")
        self.assert_refused([*both, "--backend", "shm", "--out", "my.toml"], "one thing")
        self.assert_refused([*both[:3], "--out", "my.toml"], "--osu-bw")
        self.assert_refused(["calibrate", "--readings", "lat.out", "--out", "my.toml"], "lat.out")
        self.assertEqual([path.name for path in self.folder.iterdir()], ["lat.out"])
        self.assertEqual((self.folder / "lat.out").read_bytes(), log)


class MachineTest(CalibrationTest):
    def test_readings_give_the_same_profile_when_fitted_later(self):
        if len(os.sched_getaffinity(0)) < 2:
            self.skipTest("measuring needs two cores")
        self.pollab("calibrate", "--backend", "shm", "--time-limit", 1, "--out", "here.toml")
        readings = json.loads((self.folder / "here.readings.json").read_text())
        self.assertLess(readings["rounds"], 25)
        self.assertGreaterEqual(readings["pollers"], 2)
        here = self.parameters("here.toml")
        for name in ("aligned_probe_curve", "copy_bandwidth"):
            self.assertEqual(here[name]["origin"], "measured")
            self.assertIn("shm on", here[name]["source"])
        # On a busy machine the timings may leave these undecided, so only their source is certain.
        for name in ("shm_latency", "wakeup_cost"):
            self.assertNotEqual(here[name]["origin"], "measured")
            self.assertIn("shm ", here[name]["source"])
        self.pollab("calibrate", "--readings", "here.readings.json", "--out", "later.toml")
        self.assertEqual(self.parameters("later.toml"), here)

    def test_the_fit_tells_apart_latencies_that_differ_by_about_a_pass(self):
        def timings(name, us, benchmark="latency", sizes=(0, 4, 8, 16), **setup):
            return [{"series": name, "benchmark": benchmark, "bytes": size, "measured": us,
                     "setup": {"ranks_per_node": 2, **setup}} for size in sizes]

        (self.folder / "xeon.json").write_text(json.dumps({
            "version": 2, "machine": "shm on a Xeon", "pollers": 2, "empty_pass_ns": 34,
            "system_call_ns": 360, "copy_gb_s": 17, "reduce_gb_s": 8, "probe_curves": {},
            "observations": [
                *timings("send/recv", 0.3), *timings("rate", 92, "bandwidth", [8]),
                *timings("ring", 0.25, rings=True, idle_rings=3),
                *timings("doorbell", 0.42, rings=True, idle_rings=3, doorbells=True)]}))
        rows = self.rows("--readings", "xeon.json", "--out", "xeon.toml", command="calibrate")
        self.assertEqual(len(rows), 13)
        for row in rows:
            self.assertLess(abs(float(row["error_percent"])), 3, row)
        self.assertEqual(self.parameters("xeon.toml")["shm_doorbell_cost"]["origin"], "fitted")

    def test_a_real_run_is_simulated_with_its_placement(self):
        self.write(PINGPONG + TWO_VARIANTS)
        real = self.rows("study.toml", "--backend", "shm", "--out", "real")
        simulated = self.rows("study.toml", *settings(platform__ranks_per_node=2,
                                                      platform__profile="sdr"))
        rows = self.rows("real", "--profile", "sdr", command="validate")
        self.assertEqual(len(rows), 2)
        for row, measured, predicted in zip(rows, real, simulated):
            self.assertAlmostEqual(float(row["measured_us"]), float(measured["time_us"]),
                                   delta=1e-3)
            self.assertAlmostEqual(float(row["predicted_us"]), float(predicted["time_us"]),
                                   delta=1e-3)
        self.assertIn("The winner agrees at", self.pollab("validate", "real").stdout)
        self.assert_refused(["validate", "real", "--set", "ranks=4"], "platform key")

    def test_a_simulation_is_no_real_run(self):
        self.pollab("run", self.write(PINGPONG), "--out", "simulated")
        self.assert_refused(["validate", "simulated"], "holds a simulation")


class PublishedTest(CalibrationTest):
    def test_the_profiles_meet_their_error_bounds(self):
        rows = parse_csv(self.pollab("validate", "--quick", "--format", "csv").stdout)

        def series(ending, **columns):
            chosen = [row for row in rows
                      if row["series"].endswith(ending) and columns.items() <= row.items()]
            self.assertGreater(len(chosen), 5)
            return chosen

        for profile in ("ddr", "fdr", "edr", "hdr"):
            for benchmark in ("osu_latency", "osu_bw"):
                with self.subTest(profile=profile, benchmark=benchmark):
                    held_out = errors(series(benchmark, profile=profile, use="held out"))
                    self.assertLess(statistics.median(held_out), 5)
                    self.assertLess(max(held_out), 20)
        self.assertLess(max(errors(series("mvapich_rdma_small"))), 10)
        self.assertLess(max(errors(series("ompi_srq"))), 5)

        collectives = [row for row in rows
                       if re.search("alltoall|allreduce|barrier|bcast|dissem", row["series"])]
        self.assertGreater(len(collectives), 60)
        self.assertLess(statistics.median(errors(collectives)), 20)
        for row in collectives:
            # Open MPI's Bruck packs otherwise than the engine's.
            least = 1 / 3.1 if "bruck" in row["series"] else 1 / 2.5
            self.assertTrue(least < float(row["predicted"]) / float(row["measured"]) < 2, row)
        for size in ("1", "8", "64"):
            by_ranks = [float(row["predicted"]) for row in series("imb_alltoall")
                        if row["bytes"] == size]
            self.assertEqual(by_ranks, sorted(set(by_ranks)))

    def test_a_system_that_is_left_out_is_predicted_from_the_others_alone(self):
        def ring_saving_us(*options):
            [row] = parse_csv(self.pollab("validate", "--system", "mit-b200", "--profile", "ndr",
                                          "--format", "csv", *options).stdout)
            return float(row["predicted"]) - 1.33
        # The three sources give about 4, 180 and, this one, 30 ns.
        self.assertAlmostEqual(ring_saving_us(), 0.080, delta=0.006)
        self.assertAlmostEqual(ring_saving_us("--leave-out"), 0.105, delta=0.006)

    def test_a_node_that_is_fitted_to_one_system_predicts_its_placements(self):
        rows = parse_csv(self.pollab("validate", "--own-node", "--summary", "--format",
                                     "csv").stdout)
        self.assertEqual([row["system"] for row in rows], ["archer2", "orfeo-genoa"])
        for row in rows:
            self.assertLess(float(row["median_error_percent"]), 15)

    def test_a_shipped_profile_is_what_its_fit_gives(self):
        self.pollab("calibrate", "--published", "sdr", "--out", "sdr.toml",
                    "--base", ROOT / "tools/calibrate/published/sdr.toml")
        rings = settings(ranks=64, engine__fast_path="[always,off]")
        refitted, shipped = (
            self.simulate("pingpong", "time_us", 0, *rings, *settings(platform__profile=profile))
            for profile in ("./sdr.toml", "sdr"))
        for new, old in zip(refitted, shipped, strict=True):
            self.assertAlmostEqual(new / old, 1, delta=0.01, msg="run scripts/fit-profiles")
