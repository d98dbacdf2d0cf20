"""NVIDIA's own Triton server, from its wheel, on loopback."""

import importlib.metadata
import json
import re
import socket
import subprocess
import time
import urllib.request
from contextlib import suppress

SERVER = "pytriton/tritonserver/bin/tritonserver"


class Triton:
    def __init__(self, wirespeed):
        self.prefix = wirespeed.path.parents[1]
        self.folder = wirespeed.folder / "triton"
        self.process = None
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        self.device = f"--device=triton:{self.address}"

    def configure(self, options, **changes):
        """The shipped configuration, with other options. Each keyword replaces the number after it."""
        text = (self.prefix / "share/wirespeed/triton/wirespeed/config.pbtxt").read_text()
        text = text.replace('{"detector": "pdhd"}', json.dumps({"device": "cpu"} | options, default=str))
        for key, value in changes.items():
            text = re.sub(rf"(\b{key}\D+)\d+", rf"\g<1>{value}", text)
        (self.folder / "models/wirespeed/1").mkdir(parents=True, exist_ok=True)
        (self.folder / "models/wirespeed/config.pbtxt").write_text(text)

    def start(self):
        command = [
            importlib.metadata.distribution("nvidia-pytriton").locate_file(SERVER),
            f"--model-repository={self.folder / 'models'}",
            f"--backend-directory={self.prefix / 'lib/triton'}",
            "--http-address=127.0.0.1",
            f"--http-port={self.port}",
            "--allow-grpc=false",
            "--allow-metrics=false",
        ]
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        while self.process.poll() is None:
            with suppress(OSError):
                return self.get("models/wirespeed")
            time.sleep(0.1)
        raise RuntimeError((self.folder / "log").read_text())

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def get(self, path):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{self.address}/v2/{path}") as answer:
            return json.load(answer)

    def frames_served(self):
        return self.get("models/wirespeed/stats")["model_stats"][0]["inference_stats"]["success"]["count"]
