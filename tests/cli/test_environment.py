"""workload.environment, on the backends that run programs with pollab's library."""
from mpi_support import BACKENDS, FREE_COMPUTATION, MpiTest, build
from support import ROOT, column, settings

STUDY = 'ranks = 1\n[workload]\npattern = "program"\ncommand = "{}"\n'


class Environment(MpiTest):
    def study(self, more):
        return self.write(STUDY.format(build(ROOT / "tests/device/whereabouts.c")) + more)

    def test_the_list_is_one_value_over_the_callers_environment(self):
        study = self.study("""
            [[variant]]
            name = "own"
            workload.environment = ["OTHER=1", 'WORD=a "b", c=d']
            [[variant]]
            name = "callers"
            workload.environment = []
            """)
        for backend in BACKENDS:
            done = self.pollab("run", study, "--backend", backend, *FREE_COMPUTATION,
                               env={"WORD": "outer"})
            self.assertIn('word=a "b", c=d\n', done.stderr)
            self.assertIn("word=outer\n", done.stderr)

    def test_a_list_of_lists_is_swept_and_repeats_from_its_folder(self):
        study = self.study('environment = [["WORD=a"], ["WORD=b c", "X=1"]]\n')
        self.pollab("run", study, *FREE_COMPUTATION, "--out", "out")
        self.assertEqual(column(self.rows("out"), "workload.environment"),
                         ["WORD=a", '"WORD=b c" X=1'])

    def test_what_is_no_variable_is_refused(self):
        for value, phrase in [('["WORD"]', "not NAME=value"), ('["=1"]', "not NAME=value"),
                              ('["A=1", "A=2"]', "A is set twice"), ("[1]", "expected a list")]:
            self.assert_refused(["run", self.study(f"environment = {value}\n")],
                                "study.toml:5", "workload.environment", phrase)
        self.assert_refused(["run", self.study(""), *settings(workload__environment="[A=x,y]")],
                            '"y" is not NAME=value')
