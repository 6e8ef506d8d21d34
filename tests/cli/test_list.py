"""`list`, and the reference page that it writes."""
import json

from support import PINGPONG, ROOT, CliTest


class Listing(CliTest):
    def test_the_reference_page_is_current(self):
        self.assertEqual((ROOT / "docs/reference/keys.md").read_text(),
                         self.pollab("list", "--format", "markdown").stdout,
                         "run: pollab list --format markdown > docs/reference/keys.md")

    def test_exactly_the_two_unsafe_strategies_are_labelled(self):
        rows = self.rows("strategies", command="list")
        self.assertEqual([row["name"] for row in rows if "UNSAFE" in row["help"]],
                         ["waited", "targeted-2007"])

    def test_every_column_of_a_run_is_explained(self):
        listed = json.loads(self.pollab("list", "--format", "json").stdout)
        [row] = self.rows(self.write(PINGPONG), "--set", "workload.pattern=bandwidth")
        self.assertLessEqual(set(row), {line["column"] for line in listed["columns"]})

    def test_every_listed_default_can_be_written_in_a_scenario(self):
        keys = json.loads(self.pollab("list", "keys", "--format", "json").stdout)["keys"]
        least = 'ranks = 2\nworkload.pattern = "pingpong"\n'
        spelled_out = "".join(f'{line["key"]} = "{line["default"]}"\n' for line in keys
                              if not line["default"].startswith("("))
        self.assertEqual(self.rows(self.write(least + spelled_out)), self.rows(self.write(least)))
