"""Notes on costs and queues that act otherwise than their user may expect."""
from support import PINGPONG, ROOT, CliTest, settings


class HardwareNotesTest(CliTest):
    def notes(self, **keys):
        return self.pollab("run", self.write(PINGPONG), *settings(**keys)).stderr

    def test_the_send_queue_of_each_peer_binds_first(self):
        note = "still allows only 64 packets for each peer"
        self.assertIn(note, self.notes(platform__send_queue_entries=[256, 1024]))
        self.assertNotIn(note, self.notes(platform__send_queue_entries=128))
        self.assertNotIn(note, self.notes(platform__send_queue_entries=1024,
                                          verbs__send_queue_entries=1024))

    def test_a_receive_queue_limit_that_does_nothing(self):
        for limit, is_noted in (0, False), (256, True), (257, False):
            self.assertEqual("never grows" in self.notes(verbs__receive_queue_limit=limit),
                             is_noted)

    def test_connections_inside_the_timed_region(self):
        note = "waits platform.connection_cost, 200 us here"
        cold = {"workload__pattern": "alltoall", "ranks": 8, "workload__bytes": 4096,
                "workload__warmup": 0}
        self.assertIn(note, self.notes(**cold))
        self.assertIn(note, self.notes(**cold, platform__connection_cost="[0us,200us]"))
        self.assertIn(note, self.notes(workload__pattern="phases", ranks=16,
                                       workload__phase_iterations=4))
        # The opening barrier connects a pair, in both directions.
        for keys in ({}, {"workload__warmup": 0}, {**cold, "platform__connection_cost": 0},
                     {**cold, "platform__ranks_per_node": 8}):
            self.assertNotIn("connections", self.notes(**keys))

    def test_an_old_profile_keeps_its_retry_delay(self):
        old = ROOT / "simmodels/profiles/version-1/edr.toml"
        self.assertIn("keeps its own retry_delay of 10 us, against 640 us in the built-in "
                      "profiles; calibrate again from a built-in --base",
                      self.notes(platform__profile=old))
        self.assertNotIn("retry_delay", self.notes(platform__profile=old,
                                                   platform__retry_delay="1us"))
