"""A one-node Slurm of the tests' own, on the loopback interface."""
import contextlib
import getpass
import os
import pathlib
import socket
import subprocess
import tempfile
import time

CONFIGURATION = """\
ClusterName=private
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=main Nodes=ALL Default=YES State=UP
"""


def wait_until(condition, what, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.2)


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as one:
        with socket.create_server(("127.0.0.1", 0)) as other:
            return one.getsockname()[1], other.getsockname()[1]


def slurm_says(env, *command):
    return subprocess.run(command, env={**os.environ, **env}, text=True,
                          capture_output=True).stdout.strip()


@contextlib.contextmanager
def private_slurm():
    """Yields the environment variables that point Slurm's commands at it."""
    with contextlib.ExitStack() as stack:
        folder = pathlib.Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)
        env = {"SLURM_CONF": str(folder / "slurm.conf"),
               "PATH": os.environ["PATH"] + ":/usr/sbin"}
        controller_port, node_port = free_ports()
        (folder / "slurm.conf").write_text(CONFIGURATION.format(
            host=socket.gethostname().split(".")[0], user=getpass.getuser(), folder=folder,
            controller_port=controller_port, node_port=node_port))
        # No control group is used, but slurmd would probe for them, and wants systemd with v2.
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        daemons = []

        def start(*command):
            daemon = stack.enter_context(subprocess.Popen(command, env={**os.environ, **env}))
            stack.callback(daemon.terminate)
            daemons.append(daemon)

        def is_ready():
            if ended := [daemon.args[0] for daemon in daemons if daemon.poll() is not None]:
                raise RuntimeError(f"{ended} did not start; the reason is on standard error")
            return slurm_says(env, "sinfo", "-h", "-o", "%t") == "idle"

        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o600)
        start("munged", "--foreground", "--force", f"--key-file={folder}/munge.key",
              f"--socket={folder}/munge.socket", f"--pid-file={folder}/munge.pid",
              f"--seed-file={folder}/munge.seed")
        wait_until((folder / "munge.socket").exists, "munged")
        start("slurmctld", "-D")
        start("slurmd", "-D")
        wait_until(is_ready, "an idle node")
        yield env
