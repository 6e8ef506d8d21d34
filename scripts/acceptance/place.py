"""Where the visit ran. A device counts as an HCA only on the evidence of every node."""
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Optional

from .allowed import count, number, word
from .journal import STAGES, Visit, log_of

# The kernel's drivers of the PCI functions that RDMA adapters have.
HCA_DRIVERS = ("mlx4_core", "mlx5_core", "mlx5_core.sf", "hfi1", "ib_qib", "ib_mthca", "bnxt_en",
               "ice", "i40e", "idpf", "qede", "hns3", "ionic", "be2net")
CPU_VENDORS = ("GenuineIntel", "AuthenticAMD", "ARM", "FUJITSU", "HiSilicon")
KINDS = {
    "hca": "an HCA",
    "soft-roce": "Soft-RoCE, which is not an HCA",
    "simulated": "the simulated device, which is not an HCA",
    "shared-memory": "shared memory, with no HCA",
    "unknown": "a device that is not known to be an HCA",
    "none": "a machine on which no RDMA device was used",
}


class Device(NamedTuple):
    node: str
    name: str
    driver: str
    pci_id: str


@dataclass
class Site:
    kind: str = "none"
    nodes: int = 0
    processes: int = 0
    drivers: list[str] = field(default_factory=list)
    pci_ids: list[str] = field(default_factory=list)
    link: Optional[str] = None
    rate_gbit_s: Optional[float] = None
    mtu_bytes: Optional[int] = None
    ring_framing: Optional[str] = None
    cpu_vendor: Optional[str] = None
    cpu_family: Optional[int] = None
    cpu_model: Optional[int] = None
    cpus: Optional[int] = None
    kernel: list[int] = field(default_factory=list)

    def is_real_link(self) -> bool:
        return self.kind == "hca" and self.nodes > 1

    def describe(self) -> str:
        if self.kind == "hca" and self.nodes == 1:
            return "one node's HCA, looped back, which is not a link between nodes"
        return KINDS[self.kind]


def kind_of(nodes: set[str], used: list[Device]) -> str:
    if any(device.driver == "rxe" for device in used):
        return "soft-roce"
    on_every_node = used and {device.node for device in used} == nodes
    return "hca" if on_every_node and all(d.driver in HCA_DRIVERS for d in used) else "unknown"


def describe_processor(site: Site, machines: str) -> None:
    def figure(label: str) -> Optional[int]:
        found = re.search(rf"(?:^|\d: ) *{label}: +(\d{{1,5}})$", machines, re.M)
        return count(found[1]) if found else None

    site.cpu_vendor = next((vendor for vendor in CPU_VENDORS
                            if re.search(rf"Vendor ID: +{vendor}$", machines, re.M)), None)
    site.cpu_family, site.cpu_model = figure("CPU family"), figure("Model")
    site.cpus = figure(r"CPU\(s\)")


def read_site(folder: Path, visit: Visit) -> tuple[Site, list[str]]:
    """Also gives the names of the hosts and the port, which are not for publishing."""
    machines = log_of(folder, "machines")
    # Nodes are told apart by their boots: containers and guests may have any host name.
    processes = re.findall(r"site-node (\S+) (\S+) (\d+)\.(\d+)\S* ?(simulated)?", machines)
    nodes = {process[0] for process in processes}
    site = Site(nodes=len(nodes), processes=len(processes))
    describe_processor(site, machines)
    names = []
    if processes:
        site.kernel = [count(part) for part in processes[0][2:4]]
        names.append("Hosts: " + ", ".join(sorted({process[1] for process in processes})))
    if visit.backend == "shm":
        site.kind = "shared-memory"
        return site, names

    logs = "".join(log_of(folder, stage) for stage in STAGES if "conformance" not in stage
                   and not stage.endswith("-optional"))
    ports = re.findall(r"(?:using|would use) (\S+ port \d+ \((InfiniBand|RoCE), ([\d.]+) Gb/s, "
                       r"MTU (\d+).*)", logs)
    if not ports or visit.state_of("doctor") != "ok":
        return site, names
    names.append("Port: " + ports[-1][0])
    site.link = word(ports[-1][1], ("InfiniBand", "RoCE"))
    site.rate_gbit_s, site.mtu_bytes = number(ports[-1][2]), count(ports[-1][3])
    site.ring_framing = "checksum" if "rings with checksums" in logs else "flags"

    devices = [Device(*found) for found in re.findall(
        r"site-device (\S+) (\S+) (\S+)(?: (0x[0-9a-f]{4} 0x[0-9a-f]{4})$)?", machines, re.M)]
    # One line may name several, of which each rank takes the nearest.
    chosen = {name for port in ports for name in re.findall(r"(\S+) port \d", port[0])}
    used = [device for device in devices if device.name in chosen]
    site.kind = "simulated" if any(process[4] for process in processes) else kind_of(nodes, used)
    if site.kind == "hca":
        site.drivers = sorted({word(device.driver, HCA_DRIVERS) for device in used})
        site.pci_ids = sorted({":".join(f"{int(part, 16):04x}" for part in device.pci_id.split())
                               for device in used if device.pci_id})
    return site, names
