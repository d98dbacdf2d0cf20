"""A real XRootD server. It listens on every address, so it runs only where loopback is the only network."""

import socket
import subprocess

from cards import wait_until


class XRootD:
    def __init__(self, folder):
        self.folder, self.files, self.url = folder, folder / "files", "root://127.0.0.1:1094/"
        self.files.mkdir(parents=True)
        settings = f"all.export /\noss.localroot {self.files}\nall.adminpath {folder}\nall.pidpath {folder}\n"
        settings += "xrootd.seclib libXrdSec.so\nsec.protocol unix\n"  # so that clients need their plug-ins
        (folder / "config").write_text(settings + "xrootd.chksum adler32\nxrd.network nodnr\n")
        self.start()

    def start(self):
        def answers():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", 1094)) == 0

        with (self.folder / "log").open("a") as log:
            command = ["xrootd", "-I", "v4", "-c", self.folder / "config"]
            self.process = subprocess.Popen(command, user=4321, group=4321, cwd=self.folder, stdout=log, stderr=log)
        wait_until(answers)

    def stop(self):
        self.process.kill()
        self.process.wait()
