"""pollab check, as its user meets it. tests/tools/check tests what it catches."""
import shlex

from support import PLUGIN, CliTest, settings


class CheckTest(CliTest):
    def test_a_pass_says_what_was_covered(self):
        report = self.pollab("check", *settings(engine__polling="Targeted", engine__wait="block"),
                             "--programs", 40, "--seed", 7).stdout
        self.assertIn("targeted passed 40 programs of seed 7", report)
        self.assertIn("0 spin, 0 yield, 0 sleep, 40 block", report)
        self.assertIn("evidence, not proof", report)

    def test_a_failure_is_short_and_its_command_replays_it(self):
        keys = settings(engine__polling="waited", engine__spin_time="1 us",
                        engine__eager_limit="1 KiB")
        report = self.pollab("check", *keys, "--seed", 5, status=1).stdout
        self.assertIn("waited FAILED: a hang", report)
        self.assertIn("does not poll the ring", report)
        self.assertLess(len(report.splitlines()), 30)
        replay = shlex.split(report.splitlines()[-1].removeprefix("Replay: pollab"))
        self.assertEqual(self.pollab(*replay, status=1).stdout, report)

    def test_one_failure_in_a_list_fails_the_check(self):
        report = self.pollab("check", *settings(engine__polling="[targeted-2007,full]"),
                             "--programs", 40, status=1).stdout
        self.assertIn("targeted-2007 FAILED", report)
        self.assertIn("full passed", report)

    def test_csv_has_a_row_for_each_strategy(self):
        failed, passed = self.rows(*settings(engine__polling="[waited,full]"), "--programs", 40,
                                   command="check", status=1)
        self.assertEqual((passed["strategy"], passed["passed"], passed["programs_passed"]),
                         ("full", "true", "40"))
        self.assertEqual((failed["passed"], failed["fault"]), ("false", "a hang"))
        self.assertTrue(failed["replay"].endswith(f"--only {int(failed['programs_passed']) + 1}"))
        self.pollab(*shlex.split(failed["replay"])[1:], status=1)

    def test_without_a_name_it_checks_the_safe_strategies(self):
        report = self.pollab("check", "--programs", 2).stdout
        for strategy in ("full", "targeted", "doorbell", "hot-set"):
            self.assertIn(f"{strategy} passed", report)
        self.assertNotIn("waited", report)

    def test_bad_input_is_refused(self):
        for arguments, phrase in (
                (settings(engine__polling="targetted"), 'did you mean "targeted"'),
                (settings(engine__poling="full"), 'did you mean "engine.polling"'),
                (settings(ranks=4), 'only keys that begin with "engine."'),
                (settings(engine__ring_slots="[1,2]"), "give one value"),
                (settings(engine__idle_rings=100000), "at most 256"),
                (["--programs", 0], "--programs"),
                (["--seed", "soon"], "--seed"),
                (["--plugin", "absent.so"], "absent.so")):
            with self.subTest(arguments):
                self.assert_refused(["check", *arguments], phrase)

    def test_a_plugin_from_another_build_is_refused_with_the_remedy(self):
        for name in ("libunstamped_strategy.so", "libdebug_mode_strategy.so"):
            with self.subTest(name):
                self.assert_refused(
                    ["check", "--plugin", PLUGIN, "--plugin", PLUGIN.with_name(name)],
                    name, "another version of pollab", "build it again")
