"""pollab doctor, on any machine. The guest's tests hold it to a real device."""
import json

from support import CliTest, settings


class DoctorTest(CliTest):
    def test_json_says_what_the_text_says(self):
        text = self.pollab("doctor").stdout
        findings = json.loads(self.pollab("doctor", "--format", "json").stdout)
        self.assertEqual(findings[-1]["topic"], "Launcher")
        for finding in findings:
            self.assertIn(finding["topic"], text)
            self.assertIn(finding["problem"], text)
        self.assertEqual(any(finding["prevents_run"] for finding in findings),
                         "verbs cannot run here" in text)

    def test_strict_fails_without_the_device_in_any_format(self):
        rows = self.rows("--strict", *settings(verbs__device="absent0"), command="doctor", status=2)
        self.assertIn("true", [row["prevents_run"] for row in rows])

    def test_values_are_written_as_for_a_scenario(self):
        self.pollab("doctor", *settings(engine__eager_limit='"4 KiB"'))
        self.assert_refused(["doctor", *settings(ranks=4)], "only an engine or verbs")
