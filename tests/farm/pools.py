"""The two batch systems, each with made-up GPUs."""

import json
import signal
import socket
import subprocess
import time

from cards import uuid_of, wait_until

USER = "4321:4321"


class Node:
    """Runs commands inside the tree, as an ordinary user unless told otherwise."""

    def __init__(self, root, folder):
        self.root, self.folder = root, folder
        self.environment = {
            "PATH": f"{folder}/wirespeed/bin:/usr/sbin:/usr/bin",
            "HOME": str(folder),
            "CONDOR_CONFIG": f"{folder}/condor/config",
            "SLURM_CONF": f"{folder}/slurm/slurm.conf",
        }

    def start(self, *command, user=USER, **options):
        words = ["/usr/sbin/chroot", f"--userspec={user}", self.root, "env", "-C", self.folder, *command]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        return subprocess.Popen([str(word) for word in words], env=self.environment, text=True, **options)

    def run(self, *command, status=0, user=USER):
        process = self.start(*command, user=user)
        output, errors = process.communicate()
        assert status in (None, process.returncode), errors
        return output

    def wirespeed(self, command, *arguments, status=0):
        return json.loads(self.run("wirespeed", command, "--json", *arguments, status=status))


class Pool:
    def __init__(self, node, name):
        self.node, self.name, self.daemons = node, name, []
        self.folder = node.folder / name
        self.folder.mkdir()

    def launch(self, *command, user=USER):
        with (self.folder / f"{command[0]}.log").open("w") as log:
            self.daemons.append(self.node.start(*command, user=user, stdout=log, stderr=log))

    def stop(self, number=signal.SIGTERM):
        for daemon in reversed(self.daemons):
            daemon.send_signal(number)
            daemon.wait()


class Condor(Pool):
    def __init__(self, node):
        super().__init__(node, "condor")
        node.run("mkdir", "-m", "755", *(self.folder / name for name in ("log", "spool", "execute")))
        settings = f"""
            RELEASE_DIR=/usr LIBEXEC=/usr/libexec/condor LOCAL_DIR={self.folder}
            DAEMON_LIST=MASTER,COLLECTOR,NEGOTIATOR,SCHEDD,STARTD
            CONDOR_HOST=127.0.0.1 NETWORK_INTERFACE=127.0.0.1 BIND_ALL_INTERFACES=false NO_DNS=true
            DEFAULT_DOMAIN_NAME=localdomain SEC_DEFAULT_AUTHENTICATION_METHODS=FS
            DOCKER= BASE_CGROUP= MAIL=/bin/true ENABLE_URL_TRANSFERS=false ENABLE_KERNEL_TUNING=false
            NEGOTIATOR_INTERVAL=2 NEGOTIATOR_CYCLE_DELAY=1 SCHEDD_INTERVAL=2 RUNBENCHMARKS=false
            NUM_CPUS=6 MEMORY=20000 NUM_SLOTS_TYPE_1=1 SLOT_TYPE_1=100% SLOT_TYPE_1_PARTITIONABLE=true
            ENVIRONMENT_FOR_AssignedGPUs=CUDA_VISIBLE_DEVICES=/CUDA//
        """.split()
        settings += [
            f"ALLOW_{right}=*/127.0.0.1" for right in ("READ", "WRITE", "DAEMON", "NEGOTIATOR", "ADMINISTRATOR")
        ]
        ids = [uuid_of(index)[:12] for index in (1, 2)]  # as condor_gpu_discovery gives them
        inventory = [f'DetectedGPUs="{", ".join(ids)}"', "Common=[ Capability=8.9; GlobalMemoryMb=45000; ]"]
        inventory += [f'{name.replace("-", "_")}=[ id="{name}"; ]' for name in ids]
        (self.folder / "gpus").write_text("\n".join(inventory) + "\n")
        settings += [f"MACHINE_RESOURCE_INVENTORY_GPUs=/bin/cat {self.folder}/gpus"]
        (self.folder / "config").write_text("\n".join(settings) + "\n")
        self.launch("condor_master", "-f")

    def is_ready(self):
        return len(self.node.run("condor_status", "-any", "-af", "MyType", status=None).split()) >= 5

    def card_of(self, array, number):
        """The one that a job was given."""
        query = "condor_history", f"{array}.{number}", "-af", "AssignedGPUs"
        given = wait_until(lambda: self.node.run(*query).strip())
        return {uuid_of(index)[:12]: uuid_of(index) for index in (1, 2)}[given]

    def is_empty(self):
        return not self.node.run("condor_q", "-af", "ProcId").strip()

    def evict(self, array, number):
        self.node.run("condor_vacate_job", f"{array}.{number}")

    def hurry(self, array, number):
        pass

    HOLD = "--directive=hold = true"

    def release(self, array, *numbers):
        self.node.run("condor_release", *(f"{array}.{number}" for number in numbers))

    def remove(self, array, *numbers):
        self.node.run("condor_rm", *(f"{array}.{number}" for number in numbers))

    def stop(self):
        super().stop(signal.SIGQUIT)


class Slurm(Pool):
    def __init__(self, node):
        super().__init__(node, "slurm")
        host, folder = socket.gethostname().split(".")[0], self.folder
        settings = f"""
            ClusterName=test SlurmctldHost={host}(127.0.0.1) SlurmUser=root AuthInfo=socket={folder}/munge.sock
            MailProg=/bin/true CommunicationParameters=NoCtldInAddrAny,NoInAddrAny ProctrackType=proctrack/linuxproc
            StateSaveLocation={folder}/state SlurmdSpoolDir={folder}/spool SlurmctldPidFile={folder}/ctld.pid
            SlurmdPidFile={folder}/d.pid SelectType=select/cons_tres SelectTypeParameters=CR_CPU_Memory GresTypes=gpu
            SchedulerParameters=batch_sched_delay=0,sched_interval=1 SlurmdParameters=config_overrides MpiDefault=none
        """.split()
        settings += [f"NodeName={host} NodeAddr=127.0.0.1 CPUs=6 RealMemory=20000 Gres=gpu:3"]
        settings += ["PartitionName=main Nodes=ALL Default=YES State=UP MaxTime=1000"]
        (folder / "slurm.conf").write_text("\n".join(settings) + "\n")
        (folder / "cgroup.conf").write_text("CgroupPlugin=disabled\n")
        (folder / "gres.conf").write_text("".join(f"Name=gpu File=/dev/{name}\n" for name in ("full", "null", "zero")))
        node.run("mungekey", "--create", f"--keyfile={folder}/munge.key", user="0:0")
        files = [
            f"--{kind}={folder}/munge.{end}"
            for kind, end in [("socket", "sock"), ("key-file", "key"), ("pid-file", "pid"), ("seed-file", "seed")]
        ]
        self.launch("munged", "--foreground", "--force", "--origin=127.0.0.1", *files, user="0:0")
        self.launch("slurmctld", "-D", user="0:0")
        self.launch("slurmd", "-D", user="0:0")

    def is_ready(self):
        return self.node.run("sinfo", "--noheader", "--format=%T", status=None).strip() == "idle"

    def card_of(self, array, number):
        """Jobs that start together on an idle node get the cards in order."""
        return uuid_of(number)

    def is_empty(self):
        return not self.node.run("squeue", "--noheader").strip()

    HOLD = "--directive=--hold"

    def release(self, array, *numbers):
        self.node.run("scontrol", "release", ",".join(f"{array}_{number}" for number in numbers))

    def remove(self, array, *numbers):
        self.node.run("scancel", *(f"{array}_{number}" for number in numbers))

    def evict(self, array, number):
        self.node.run("scontrol", "requeue", f"{array}_{number}", user="0:0")

    def hurry(self, array, number):
        """Slurm holds a requeued job back for two minutes. Within the same second, it takes it for the killed one."""
        job = f"{array}_{number}"
        state = self.node.run("squeue", "--noheader", f"--jobs={job}", "--format=%T %r", status=None)
        if state.split() == ["PENDING", "BeginTime"]:
            time.sleep(2)
            self.node.run("scontrol", "update", f"job={job}", "StartTime=now", user="0:0", status=None)
