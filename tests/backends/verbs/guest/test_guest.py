"""Everything that needs an RDMA device. scripts/test-verbs runs this inside the guest."""
import os
import subprocess
import unittest
from pathlib import Path

BUILD = Path(os.environ["POLLAB_BUILD"])


class Device(unittest.TestCase):
    def test_connections_queues_events_and_memory_reuse(self):
        subprocess.run([BUILD / "tests/bin/verbs_guest_test", "--gtest_brief=1"], check=True)


if __name__ == "__main__":
    unittest.main()
