"""What the tests of recording and replaying share."""
from mpi_support import MpiTest
from support import settings

STUDY = "replay.toml"


def replaying(trace, **keys):
    return [STUDY, *settings(workload__trace=trace, **keys)]


class ReplayTest(MpiTest):
    def setUp(self):
        super().setUp()
        self.write('workload.pattern = "replay"\n', STUDY)

    def replay(self, trace, *options, **keys):
        [row] = self.rows(*replaying(trace, **keys), *options)
        return row

    def assert_trace_refused(self, trace, *phrases):
        self.assert_refused(["run", *replaying(trace)], *phrases)

    def assert_same_traffic(self, row, other):
        for name in ("messages", "message_bytes"):
            self.assertEqual(row[name], other[name], name)
