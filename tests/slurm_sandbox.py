"""A real one-node Slurm on loopback, from Debian's slurmctld, slurmd, slurm-client and munge. It needs root."""

import os
import socket
import subprocess
from contextlib import ExitStack, contextmanager

from waiting import free_port, running, wait_for


@contextmanager
def slurm(folder):
    """Yield the environment variables that point Slurm's commands at it."""
    node = socket.gethostname().split(".")[0]
    settings = {
        "ClusterName": "sandbox",
        "SlurmctldHost": f"{node}(127.0.0.1)",
        "SlurmctldPort": free_port(),
        "SlurmdPort": free_port(),
        "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
        "AuthInfo": f"socket={folder}/munge.socket",
        "StateSaveLocation": folder / "state",
        "SlurmdSpoolDir": folder / "spool",
        "SlurmctldPidFile": folder / "slurmctld.pid",
        "SlurmdPidFile": folder / "slurmd.pid",
        "ProctrackType": "proctrack/linuxproc",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_Core",
        "SlurmdParameters": "config_overrides",
        "ReturnToService": 2,
        "KillWait": 2,
    }
    lines = [f"{name}={value}" for name, value in settings.items()] + [
        f"NodeName={node} NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000",
        "PartitionName=open Nodes=ALL Default=YES State=UP",
        "PartitionName=closed Nodes=ALL State=DOWN",  # takes jobs, and never starts them
    ]
    (folder / "slurm.conf").write_text("\n".join(lines) + "\n")
    (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")  # unused, but it spares slurmd looking for one
    (folder / "spool").mkdir()
    variables = {"SLURM_CONF": str(folder / "slurm.conf")}
    environment = os.environ | variables
    subprocess.run(["mungekey", "--create", f"--keyfile={folder}/munge.key"], check=True)
    munge_files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]

    def state():
        return subprocess.run(["sinfo", "-h", "-p", "open", "-o", "%t"], env=environment, capture_output=True).stdout

    with ExitStack() as stack:
        munged = ["munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *munge_files]
        stack.enter_context(running(munged, folder / "munged.log"))
        wait_for((folder / "munge.socket").exists)
        for daemon in ("slurmctld", "slurmd"):
            stack.enter_context(running([daemon, "-D"], folder / f"{daemon}.log", environment))
        wait_for(lambda: state().strip() == b"idle")
        yield variables
