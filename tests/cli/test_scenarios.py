"""Reading scenarios: precedence, sweeps, rules, MV2 variables, and bad input."""
import json
import shutil

from support import PINGPONG, PLUGIN, ROOT, TWO_VARIANTS, CliTest, column, settings


class ScenarioTest(CliTest):
    def resolved(self, *arguments, **options):
        self.pollab("run", *arguments, "--out", "out", "--force", **options)
        return json.loads((self.folder / "out/run.json").read_text())["settings"]


class Precedence(ScenarioTest):
    def test_two_keys_are_enough_and_the_rest_have_their_defaults(self):
        got = self.resolved(self.write('ranks = 2\nworkload.pattern = "pingpong"\n'))
        defaults = {"platform.profile": "edr", "platform.topology": "fat-tree", "seed": 1,
                    "workload.bytes": 8, "workload.iterations": 100, "workload.warmup": 10,
                    "engine.fast_path": "adaptive", "engine.polling": "full", "repetitions": 1,
                    "engine.ring_threshold": 256, "engine.ring_limit": 64}
        self.assertEqual({key: got[key] for key in defaults}, defaults)

    def test_a_scenario_beats_its_profile_whichever_comes_first(self):
        plain = self.resolved(self.write(PINGPONG + '[platform]\nprofile = "sdr"\n'))
        got = self.resolved(self.write(
            PINGPONG + '[platform]\nlink_latency = "7 us"\nprofile = "sdr"\n'))
        self.assertEqual(got, {**plain, "platform.link_latency": "7 us"})
        edr = self.resolved(self.write(PINGPONG))
        self.assertLess(plain["platform.link_bandwidth"], edr["platform.link_bandwidth"])

    def test_variables_beat_the_scenario_only_when_asked_and_set_beats_both(self):
        path = self.write(PINGPONG + "[engine]\nring_slots = 4\n")
        env = {"MV2_NUM_RDMA_BUFFER": "8"}
        for options, slots in [([], 4), (["--mv2-env"], 8),
                               (["--set", "engine.ring_slots=32", "--mv2-env"], 32)]:
            self.assertEqual(self.resolved(path, *options, env=env)["engine.ring_slots"], slots)

    def test_setting_a_swept_key_replaces_its_axis(self):
        path = self.write(PINGPONG + "bytes = [8, 64]\n")
        self.assertEqual(column(self.rows(path, *settings(workload__bytes="1KiB")),
                                "workload.bytes"), ["1024"])
        rows = self.rows(path, *settings(workload__bytes=0, engine__polling="[full, targeted]"))
        self.assertEqual(column(rows, "engine.polling"), ["full", "targeted"])

    def test_the_name_is_the_files_unless_it_is_set(self):
        self.assertRegex(self.pollab("run", self.write(PINGPONG)).stdout, r"\Astudy: ")
        self.assertRegex(self.pollab("run", "study.toml", "--set", "name=two").stdout, r"\Atwo: ")

    def test_overriding_a_variants_key_names_the_variant(self):
        path = self.write(PINGPONG + TWO_VARIANTS)
        self.assert_refused(["run", path, *settings(engine__fast_path="off")], '"send-recv"')
        self.assert_refused(["run", path, "--mv2-env"], '"send-recv"', "MV2_USE_RDMA_FAST_PATH",
                            env={"MV2_USE_RDMA_FAST_PATH": "0"})

    def test_a_variant_may_set_the_ranks_the_profile_and_a_list(self):
        rows = self.rows(self.write(PINGPONG + """
[[variant]]
name = "now"
[[variant]]
name = "then"
ranks = 3
platform.profile = "sdr"
engine.ring_slots = [2, 4]
"""))
        self.assertEqual(column(rows, "variant"),
                         ["now", "then engine.ring_slots=2", "then engine.ring_slots=4"])
        self.assertEqual(column(rows, "ranks"), ["2", "3", "3"])
        self.assertGreater(float(rows[1]["time_us"]), 2 * float(rows[0]["time_us"]))

    def test_a_variant_keeps_its_own_value_of_a_swept_key(self):
        path = self.write(PINGPONG + "bytes = [8, 4096]\n[[variant]]\nname = 'held'\n"
                          "workload.bytes = 512\n[[variant]]\nname = 'free'\n")
        rows = self.rows(path, command="compare")
        self.assertEqual(column(rows, "workload.bytes"), ["512", "8", "512", "4096"])
        self.assertEqual(column(rows, "verdict"), ["baseline", "faster", "baseline", "slower"])
        self.assertIn("held keeps its own workload.bytes=512", self.pollab("run", path).stderr)
        alone = self.rows(self.write(PINGPONG + "bytes = 512\n"))
        self.assertEqual(column(rows[::2], "time_us"), column(alone, "time_us") * 2)

    def test_rules_leave_points_out_and_adjust_others(self):
        rows = self.rows(self.write(PINGPONG + TWO_VARIANTS + """
[[rule]]
when.variant = "full"
above.ranks = 2
skip = true
[[rule]]
below.ranks = 3
workload.iterations = 5
"""), *settings(ranks=[2, 4]))
        self.assertEqual([(row["variant"], row["ranks"], row["messages"]) for row in rows],
                         [("send-recv", "2", "10"), ("full", "2", "10"), ("send-recv", "4", "40")])

    def test_paths_start_at_the_scenario(self):
        (self.folder / "study").mkdir()
        shutil.copy(ROOT / "simmodels/profiles/sdr.toml", self.folder / "study/mine.toml")
        shutil.copy(PLUGIN, self.folder / "study/mine.so")
        path = self.write('plugins = ["mine.so"]\nplatform.profile = "mine.toml"\n'
                          'engine.polling = "mine"\n' + PINGPONG, "study/scenario.toml")
        self.assertEqual(self.rows(path),
                         self.rows(self.write(PINGPONG), *settings(platform__profile="sdr")))


class Mv2Variables(ScenarioTest):
    def test_the_run_lists_those_honoured_and_those_ignored(self):
        env = {"MV2_TARGETED_POLLING": "1", "MV2_IBA_EAGER_THRESHOLD": "12K",
               "MV2_RNDV_PROTOCOL": "rput", "MV2_USE_SRQ": "0", "MV2_ENABLE_AFFINITY": "0"}
        got = self.resolved(self.write(PINGPONG), "--mv2-env", env=env)
        self.assertEqual([got["engine." + key] for key in ("polling", "eager_limit", "rendezvous")],
                         ["targeted", 12288, "put"])
        said = self.pollab("run", "study.toml", "--mv2-env", env=env).stderr
        for phrase in ("honoured MV2_TARGETED_POLLING", "ignored MV2_USE_SRQ",
                       "ignored MV2_ENABLE_AFFINITY"):
            self.assertIn(phrase, said)

    def test_two_depend_on_the_size_of_the_job(self):
        got = self.resolved(self.write(PINGPONG), "--mv2-env", *settings(ranks=[2, 5, 32]),
                            env={"MV2_POLLING_SET_LIMIT": "-1", "MV2_RDMA_EAGER_LIMIT": "32"})
        self.assertEqual(got["engine.ring_limit"], [1, 3, 5])
        self.assertEqual(got["engine.ring_threshold"], [1, 256])

    def test_a_bad_value_names_the_variable(self):
        for name in ("MV2_NUM_RDMA_BUFFER", "MV2_USE_BLOCKING"):
            self.assert_refused(["run", self.write(PINGPONG), "--mv2-env"], name, env={name: "x"})


class FilesAsPeopleSaveThem(CliTest):
    CLEAN = """\
ranks = [2, 3]
[platform]
profile = ["edr", "sdr"]
topology = "fat-tree"
[workload]
pattern = "pingpong"
bytes = [8, "64 KiB"]
iterations = 3
"""

    def test_each_gives_the_clean_files_result(self):
        clean = self.rows(self.write(self.CLEAN))
        for messy in ["\ufeff" + self.CLEAN.replace("\n", "\r\n"),
                      self.CLEAN.replace("64 KiB", "64 kib").replace("edr", "EDR")
                      .replace("pingpong", "PingPong").replace("fat-tree", "Fat-Tree"),
                      self.CLEAN.replace('"64 KiB"', "65536").replace("3\n", '"3"').rstrip()]:
            self.assertEqual(self.rows(self.write(messy.encode())), clean)


class BadInput(CliTest):
    def test_a_mistake_names_file_line_key_and_remedy(self):
        for tail, *phrases in [
                ("byts = 8", ":5: workload.byts", '"workload.bytes"'),
                ("polling = 'full'", ":5: workload.polling", '"engine.polling"'),
                ("seed = 3", ":5: workload.seed", "above the first section"),
                ("[engine]\npolling = 'targetted'", ":6: engine.polling", '"targeted"'),
                ("[platform]\nprofile = 'edrr'", ":6: platform.profile", '"edr"'),
                ("[platform]\ntopology = 'fattree'", ":6: platform.topology", '"fat-tree"'),
                ("bytes = '1 TiB'", ":5: workload.bytes", "1 GiB"),
                ("bytes = []", ":5: workload.bytes", "empty"),
                ("bytes = [1024, '1 KiB']", ":5: workload.bytes", "twice"),
                ("delay = 5", ":5: workload.delay", "1.5 us"),
                ("partner = 7", ":5: workload.partner", "2 ranks"),
                ("bytes = 64 KiB", ":5:", "bytes = 64 KiB"),
                ("[[variants]]\nname = 'a'", ":5: variants", "[[variant]]"),
                ("[variant]\nname = 'a'", ":5: variant", "[[variant]]"),
                ("[[variant]]\nseed = 2", ":5: name"),
                ("[[variant]]\nname = 'a'\n[[variant]]\nname = 'a'", ":8: name", "two variants"),
                ("bytes = [1, 2]\n[[rule]]\nwhen.ranks = 2\nworkload.bytes = 3", ":8:", "swept"),
                ("[[rule]]\nskip = true", ":5: rule", "condition"),
                ("[[rule]]\nwhen.ranks = 2\nskip = true", ": the rules leave out every point")]:
            with self.subTest(tail):
                self.assert_refused(["run", self.write(PINGPONG + tail), "--out", "out"],
                                    "study.toml" + phrases[0], *phrases[1:])
                self.assertFalse((self.folder / "out").exists())

    def test_a_missing_key_or_file_is_named(self):
        self.assert_refused(["run", self.write("ranks = 2")], "workload.pattern", "pingpong")
        self.assert_refused(["run", self.write("workload.pattern = 'halo'")], "ranks")
        self.assert_refused(["run", "absent.toml"], "absent.toml", "No such file")
        self.assert_refused(["run", self.write(PINGPONG), "--plugin", "absent.so"], "absent.so")

    def test_one_bad_point_stops_the_sweep_before_anything_runs(self):
        done = self.pollab("run", self.write(PINGPONG), *settings(ranks=[2, 1]), status=2)
        self.assertRegex(done.stderr, r"\Apollab: --set: ranks: .*at least 2.*\(ranks=1\)\n\Z")

    def test_limits_are_stated(self):
        path = self.write(PINGPONG)
        many = list(range(1, 1001))
        self.assert_refused(["run", path, *settings(ranks=10**9)], "1048576")
        self.assert_refused(["run", path, *settings(seed=many, workload__bytes=many)], "100000")
        self.assert_refused(["run", path, *settings(seed=many, repetitions=1000)], "100000")
        self.assert_refused(["run", self.write("#" * (2 << 20))], "1 MiB")

    def test_bad_options_exit_with_2(self):
        path = self.write(PINGPONG)
        for options, phrase in [(["--set", "ranks"], "KEY=VALUE"), (["--jobs", "0"], "--jobs"),
                                (["--format", "xml"], "--format"), (["--shard", "0/2"], "1 to 2"),
                                (["--shard", "3/2"], "1 to 2"), (["--resume"], "--out"),
                                (["--backend", "tcp"], "--backend"), (["--variant", "a"], "--var"),
                                (["--backend", "shm", "--trace", "t.json"], "--backend sim")]:
            with self.subTest(options):
                self.assert_refused(["run", path, *options], phrase)
        self.assert_refused(["exec", "-np", 2, "--", "./app"], "write -n")
        self.assert_refused(["comapre", path], '"compare"')
