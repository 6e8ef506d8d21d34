"""A key that has no effect is named, and earns no verdict."""
# labels: release-only
import json
import random
import re

from support import (PINGPONG, PLUGIN, SCENARIOS, TWO_VARIANTS, CliTest, column, parse_csv,
                     settings)


def variants(**own_keys):
    return "".join(f"[[variant]]\nname = '{name}'\n{keys}\n" for name, keys in own_keys.items())


def ignored_keys(stderr):
    lists = re.findall(r"^note: ([\w., ]+) ha(?:s|ve) no effect ", stderr, re.MULTILINE)
    return {key for keys in lists for key in keys.split(", ")}


GIDS = variants(a="verbs.gid_index = 1", b="verbs.gid_index = 2")
NOTE = "verbs.gid_index has no effect on the backend sim."


class IgnoredKeysTest(CliTest):
    def notes(self, path, *options):
        return self.pollab("submit", path, "--shards", 1, "--out", "out", "--dry-run",
                           *options).stderr

    def test_each_kind_of_key_is_named_with_its_reason(self):
        path = self.write(PINGPONG)
        for options, note in (
                (settings(verbs__gid_index=3), NOTE),
                (["--backend", "shm", *settings(platform__profile="hdr")],
                 "platform.profile has no effect on the backend shm."),
                (settings(workload__pairs=2, workload__delay="1us"),
                 "workload.delay, workload.pairs have no effect under workload.pattern=pingpong."),
                (settings(engine__hot_limit=2),
                 "engine.hot_limit has no effect under engine.polling=full."),
                (settings(engine__fast_path="off", engine__polling="hot-set", engine__hot_limit=2),
                 "engine.hot_limit, engine.polling have no effect under engine.fast_path=off."),
                (settings(engine__sleep_interval="[1us,2us]"),
                 "engine.sleep_interval has no effect under engine.wait=spin."),
                (settings(workload__pattern="probe-loop", workload__window=2),
                 "under workload.pattern=probe-loop and workload.replies=false.")):
            with self.subTest(note):
                self.assertIn(note, self.notes(path, *options))

    def test_a_key_that_some_point_reads_is_not_named(self):
        path = self.write(PINGPONG + TWO_VARIANTS)
        self.assertNotIn("no effect", self.notes(path, *settings(
            engine__ring_slots=4, workload__pattern="[pingpong,bandwidth]", workload__window=2)))

    def test_a_plug_in_may_act_without_rings(self):
        path = self.write(PINGPONG)
        listed = self.pollab("list", "strategies", "--plugin", PLUGIN, "--format", "csv").stdout
        name = next(iter(parse_csv(listed)[-1].values()))
        self.assertNotIn("no effect", self.notes(path, "--plugin", PLUGIN, *settings(
            engine__fast_path="off", engine__polling=name)))

    def test_the_shipped_scenarios_set_nothing_in_vain(self):
        for path in SCENARIOS.glob("*.toml"):
            with self.subTest(path.name):
                self.assertNotIn("no effect", self.notes(path))

    def test_variants_that_differ_only_so_get_no_verdict(self):
        path = self.write(PINGPONG + GIDS)
        for options in ([], settings(ranks=[2, 4]), settings(workload__receive="[named,probe]")):
            done = self.pollab("compare", path, *options)
            self.assertIn(NOTE, done.stderr)
            self.assertIn("there is no verdict", done.stdout)
            self.assertNotRegex(done.stdout, "fastest|lead|clear difference|Standings")
        rows = self.rows(path, command="compare")
        self.assertEqual([(row["verdict"], row["winner"]) for row in rows],
                         [("baseline", "false"), ("not compared", "false")])
        self.assertEqual(rows[1]["ratio"], "")
        self.assertIn("no effect", rows[1]["note"])
        self.assert_refused(["compare", path, "--fail-if-slower", "5%"], "no effect")

    def test_nor_do_those_that_differ_in_idle_costs_in_the_seed_or_in_how_they_are_simulated(self):
        for key, value in (("seed", 2), ("platform.stack_bytes", "'2 MiB'"),
                           ("platform.literal_polling", "true"), ("platform.block_cost", "'1 us'"),
                           ("platform.reduce_bandwidth", 1), ("platform.time_slice", "'7 us'"),
                           ("platform.context_switch_cost", "'7 us'"),
                           ("platform.interrupt_latency", "'7 us'"),
                           ("platform.touch_bandwidth", 1), ("platform.cold_call_curve", "'1:77'"),
                           ("platform.cold_probe_curve", "'1:77'")):
            with self.subTest(key):
                path = self.write(PINGPONG + variants(a="", b=f"{key} = {value}"))
                rows = self.rows(path, command="compare")
                self.assertEqual(column(rows, "verdict"), ["baseline", "not compared"])
                if key != "seed":
                    self.assertEqual(rows[0]["time_us"], rows[1]["time_us"])
        done = self.pollab("compare", self.write(PINGPONG + variants(a="", b="seed = 2")))
        self.assertIn("there is no verdict", done.stdout)
        self.assertIn("only picks one draw", done.stderr)

    def test_those_costs_are_judged_where_they_count(self):
        for key, keys in (("interrupt_latency", {"engine__wait": "block"}),
                          ("block_cost", {"workload__pattern": "alltoall",
                                          "engine__alltoall": "bruck"})):
            path = self.write(PINGPONG + variants(a="", b=f"platform.{key} = '70 us'"))
            rows = self.rows(path, *settings(**keys), command="compare")
            self.assertEqual(column(rows, "verdict"), ["baseline", "slower"])

    def test_the_noise_of_a_real_run_does_not_part_twins(self):
        path = self.write(PINGPONG.replace("ranks = 2", "ranks = 1").replace("pingpong", "barrier")
                          + variants(a="platform.profile = 'sdr'", b="platform.profile = 'hdr'"))
        rows = self.rows(path, "--backend", "shm", *settings(repetitions=2), command="compare")
        self.assertEqual(column(rows, "verdict"), ["baseline", "not compared"])

    def test_twins_are_still_judged_against_others_and_where_the_key_counts(self):
        path = self.write(PINGPONG + variants(a="workload.window = 1", b="workload.window = 8",
                                              slow="workload.bytes = 65536\nworkload.window = 8"))
        rows = self.rows(path, *settings(workload__pattern="[pingpong,bandwidth]"),
                         command="compare")
        self.assertEqual(column(rows, "verdict"), ["baseline", "not compared", "slower",
                                                   "baseline", "slower", "slower"])

    def test_equal_variants_are_compared(self):
        rows = self.rows(self.write(PINGPONG + variants(a="", b="")), command="compare")
        self.assertEqual(rows[1]["verdict"], "no clear difference")

    def test_saved_and_merged_results_keep_the_note_and_the_twins(self):
        path = self.write(PINGPONG + GIDS)
        for shard in (1, 2):
            done = self.pollab("run", path, "--shard", f"{shard}/2", "--out", shard)
            self.assertIn(NOTE, done.stderr)
        self.pollab("merge", 1, 2, "--out", "whole")
        self.pollab("report", "whole")
        page = (self.folder / "whole/report.html").read_text()
        self.assertIn(NOTE, page)
        self.assertIn("there is no verdict", page)

    def test_a_record_without_them_resumes_and_one_with_a_false_twin_is_refused(self):
        path = self.write(PINGPONG + GIDS)
        self.pollab("run", path, "--out", "out")
        record = json.loads((self.folder / "out/run.json").read_text())
        del record["ignored_keys"], record["variants"][1]["twins"]
        self.write(json.dumps(record), "out/run.json")
        self.assertIn(NOTE, self.pollab("run", path, "--out", "out", "--resume").stderr)

        record["variants"][1]["twins"] = [{"cell": 0, "variant": 7}]
        self.write(json.dumps(record), "out/run.json")
        self.assert_refused(["report", "out"], "twins")


class DeclarationsAreTrueTest(CliTest):
    """Changing every key that is said to have no effect changes no simulated figure."""

    # The keys on which others' effects depend, beside every choice.
    DECIDING = {"workload.early_peers": [0, 1], "platform.ranks_per_node": [0, 2],
                "platform.noise_duration": ["0 us", "20 us"], "workload.replies": [False, True],
                "platform.topology": ["switch", "fat-tree", "dragonfly"]}
    FIXED = {"ranks": 5, "workload.iterations": 6, "workload.warmup": 2, "repetitions": 1,
             "platform.network": "packet"}
    # Any effect shows better if rings are earned and filled within so short a run.
    USUAL = {"engine.ring_threshold": 2, "engine.ring_slots": 2, "engine.idle_rings": 3,
             "workload.window": 4, "workload.bytes": 1000, "workload.delay": "20 us",
             "workload.matrix": "traffic.csv",
             "workload.step.first.pattern": "incast", "workload.step.second.pattern": "overlap"}
    OTHER = {"duration": "7 us", "size": "512 B", "number": 1, "text": "1:77"}

    def other_value(self, key):
        if key["key"] == "workload.backlog":
            return 0.5
        if key["key"] == "platform.oversubscription":
            return 18
        if key["key"] == "workload.environment":
            return "A=1"
        if key["type"] == "flag":
            return key["default"] == "false"
        if key["type"] == "count":
            least, most = map(int, key["range"].split(" to "))
            return min(max(least, 4 if key["key"] == "workload.neighbours" else 1), most)
        return self.OTHER[key["type"]]

    def scenario(self, keys):
        return "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())

    def test_on_random_points(self):
        listed = json.loads(self.pollab("list", "keys", "--format", "json").stdout)["keys"]
        choices = {key["key"]: key["range"].split(", ") for key in listed
                   if key["type"] == "choice" and key["key"] not in self.FIXED} | self.DECIDING
        patterns = [name for name in choices.pop("workload.pattern")
                    if name not in ("program", "replay")]
        choices["engine.polling"] = [name.split()[0] for name in choices["engine.polling"]
                                     if not name.startswith(("waited", "targeted-2007"))]
        self.write("source,destination,messages,bytes\n0,4,3,3000\n4,1,1,50000\n", "traffic.csv")
        dice = random.Random(1)
        ever_ignored = set()
        for pattern in patterns * 3:
            usual = {**self.FIXED, **self.USUAL, "workload.pattern": pattern,
                     **{key: dice.choice(values) for key, values in choices.items()}}
            # Only keys that would pass as they are, wherever they do have an effect.
            probes = {key["key"]: self.other_value(key) for key in listed
                      if key["key"] not in (*usual, "name", "plugins", "measure", "tolerance",
                                            "workload.trace",
                                            "platform.profile", "platform.stack_bytes",
                                            "platform.noise_period")}
            probes["platform.noise_period"] = "50 us"
            path = self.write(self.scenario(probes | usual))
            ignored = ignored_keys(self.pollab("submit", path, "--shards", 1, "--out", "out",
                                               "--dry-run").stderr)
            ever_ignored |= ignored

            changed = {key: value for key, value in probes.items() if key in ignored}
            for key in sorted(ignored & set(usual)):
                if key.startswith(("workload.step.", "workload.matrix")):
                    continue
                changed[key] = (dice.choice([each for each in choices[key] if each != usual[key]])
                                if key in choices else 7)
            if "workload.delay" in ignored:
                changed["workload.delay"] = "7 us"
            self.write(self.scenario(usual) + variants(a="", b=self.scenario(changed)))
            first, second = self.rows(path)
            with self.subTest(usual):
                self.assertEqual(first["status"], "ok")
                self.assertEqual({**second, "variant": "a"}, first)
        self.assertGreater(len(ever_ignored), 60)
