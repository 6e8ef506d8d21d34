"""The replay of OTF2 archives. They are written here, with the records that Score-P would give."""
# labels: release-only
import contextlib
import sys

from mpi_support import FREE_COMPUTATION
from replay_support import ReplayTest, replaying

# Debian's bindings are plain Python, and so serve any interpreter.
sys.path.append("/usr/lib/python3/dist-packages")
import otf2  # noqa: E402
from otf2 import CollectiveOp, GroupType, Paradigm  # noqa: E402

RANKS = 4


class Rank:
    def __init__(self, archive, location):
        self.definitions = archive.definitions
        self.writer = archive.event_writer_from_location(location)
        self.time_ns = 0

    def call(self, name, *records, after_ns=0):
        """Each record is the name of the writer's method, and its arguments."""
        region = self.definitions.region(name, paradigm=Paradigm.MPI)
        self.time_ns += after_ns
        self.writer.enter(self.time_ns, region)
        for method, *arguments in records:
            getattr(self.writer, method)(self.time_ns, *arguments)
        self.time_ns += 1_000_000  # The time inside MPI is not the replay's business.
        self.writer.leave(self.time_ns, region)

    def collective(self, name, comm, sent, received, root=0):
        self.call("MPI_" + name.capitalize(), ("mpi_collective_begin",),
                  ("mpi_collective_end", getattr(CollectiveOp, name), comm, root, sent, received))


class Otf2Test(ReplayTest):
    @contextlib.contextmanager
    def archive(self):
        """Gives the ranks, and a function that makes a communicator of some."""
        with otf2.writer.open(str(self.folder / "scorep"), timer_resolution=10**9) as archive:
            defined = archive.definitions
            node = defined.system_tree_node("node")
            locations = [defined.location("Master thread", group=defined.location_group(
                f"MPI Rank {rank}", system_tree_parent=node)) for rank in range(RANKS)]
            defined.group("", GroupType.COMM_LOCATIONS, Paradigm.MPI, members=locations)

            def comm_of(*members):
                return defined.comm(str(members), defined.group(
                    str(members), GroupType.COMM_GROUP, Paradigm.MPI, members=members))

            ranks = [Rank(archive, location) for location in locations]
            for rank in ranks:
                rank.call("MPI_Init")
            yield ranks, comm_of
            for rank in ranks:
                rank.call("MPI_Finalize")

    def test_messages_requests_and_gaps_on_a_communicator(self):
        with self.archive() as (ranks, comm_of):
            pair = comm_of(3, 1)
            ranks[1].call("MPI_Irecv", ("mpi_irecv_request", 70))
            for _ in range(300):
                ranks[1].call("MPI_Test", ("mpi_request_test", 70), after_ns=1000)
            ranks[1].call("MPI_Test", ("mpi_irecv", 0, pair, 5, 50_000, 70))
            ranks[3].call("MPI_Isend", ("mpi_isend", 1, pair, 5, 50_000, 9), after_ns=200_000)
            ranks[3].call("MPI_Wait", ("mpi_isend_complete", 9))
            for rank, other in [(1, 0), (3, 1)]:
                ranks[rank].call("MPI_Sendrecv", ("mpi_send", other, pair, 6, 100_000),
                                 ("mpi_recv", other, pair, 6, 100_000))
            ranks[1].call("MPI_Send", ("mpi_send", 0, pair, 7, 8))
            ranks[3].call("MPI_Iprobe")
            ranks[3].call("MPI_Recv", ("mpi_recv", 1, pair, 7, 8))
        free, whole = self.rows(*replaying("scorep", platform__compute_scale=[0, 1]))
        self.assertEqual((free["ranks"], free["messages"], free["message_bytes"]),
                         ("4", "4", "250008"))
        self.assertAlmostEqual(float(whole["time_us"]) - float(free["time_us"]), 200, delta=10)
        self.assertIn("wildcards", self.pollab("run", *replaying("scorep/traces.otf2")).stderr)

    def test_collectives_get_their_counts_back(self):
        lines = []
        with self.archive() as (ranks, comm_of):
            world = comm_of(*range(RANKS))
            for number, rank in enumerate(ranks):
                own, root = 8 * (number + 1), number == 2
                rank.collective("BCAST", world, 400 * root, 100, root=2)
                rank.collective("ALLREDUCE", world, 4 * 24, 4 * 24)
                rank.collective("ALLREDUCE", world, 3 * 8, 3 * 8)  # In place.
                rank.collective("SCAN", world, (4 - number) * 16, (number + 1) * 16)
                rank.collective("GATHERV", world, own, 80 * root, root=2)
                rank.collective("ALLGATHERV", world, 4 * own, 80)
                rank.collective("ALLTOALLV", world, 4 * 12, 4 * 12)
                rank.call("MPI_Iallreduce", ("non_blocking_collective_request", 1))
                rank.call("MPI_Wait", ("non_blocking_collective_complete", CollectiveOp.ALLREDUCE,
                                       world, 0, 4 * 64, 4 * 64, 1))
                lines += [f"{number} {action}\n" for action in (
                    "bcast 100 2", "allreduce 24 0", "allreduce 8 0", "scan 16 0",
                    f"gatherv {own} 8 16 24 32 2", f"allgatherv {own} 8 16 24 32",
                    "alltoallv 48 12 12 12 12 48 12 12 12 12", "allreduce 64 0")]
        self.assert_same_traffic(self.replay("scorep", *FREE_COMPUTATION),
                                 self.replay(self.write("".join(lines), "same.txt")))

    def test_a_truncated_archive_is_refused(self):
        with self.archive() as (ranks, comm_of):
            world = comm_of(*range(RANKS))
            for rank in ranks * 20:
                rank.collective("BARRIER", world, 0, 0)
        events = self.folder / "scorep/traces/2.evt"
        events.write_bytes(events.read_bytes()[:300])
        self.assert_trace_refused("scorep", "rank 2, event ", "truncated")

    def test_a_call_without_its_records_is_named(self):
        with self.archive() as (ranks, _):
            ranks[1].call("MPI_Ibcast")
        self.assert_trace_refused("scorep", "rank 1, event 4", "cannot replay MPI_Ibcast")
