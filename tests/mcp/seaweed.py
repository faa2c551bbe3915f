"""SeaweedFS as an S3 server on loopback, with keys made for the occasion and telemetry off."""

import json
import signal
import socket
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
from support import eventually

KEYS = {"accessKey": "test", "secretKey": "test-secret"}


@dataclass
class Seaweed:
    process: subprocess.Popen[bytes]
    env: dict[str, str]
    # The bucket through SeaweedFS's own file interface, which needs no signature.
    files: str

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """The worst kind of outage: connections are accepted and never answered."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def write(self, key: str, content: bytes) -> None:
        httpx2.put(f"{self.files}/{key}", content=content, trust_env=False).raise_for_status()

    def read(self, key: str) -> bytes:
        return httpx2.get(f"{self.files}/{key}", trust_env=False).raise_for_status().content


@contextmanager
def running(folder: Path) -> Iterator[Seaweed]:
    options = [f"{part}.{port}" for part in ["master", "volume", "filer", "s3"] for port in ["port", "port.grpc"]]
    with ExitStack() as stack:
        ports = {it: stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for it in options}
    identity = {"name": "test", "credentials": [KEYS], "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    command = ["weed", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3"]
    command += ["-s3.config=s3.json", "-s3.port.iceberg=0", "-master.volumeSizeLimitMB=64", "-volume.max=0"]
    command += [f"-{option}={port}" for option, port in ports.items()]
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    env = {
        "AWS_ACCESS_KEY_ID": KEYS["accessKey"],
        "AWS_SECRET_ACCESS_KEY": KEYS["secretKey"],
        "AWS_ENDPOINT_URL": endpoint,
    }
    with (folder / "log").open("w") as log, subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process:
        store = Seaweed(process, env, f"http://127.0.0.1:{ports['filer.port']}/buckets/skills")

        def is_ready() -> bool:
            assert process.poll() is None, (folder / "log").read_text()
            try:
                httpx2.get(endpoint, trust_env=False)
                # This makes the bucket. A small file would stay in the index, and not show that a volume is ready.
                store.write("ready", bytes(1 << 20))
            except httpx2.HTTPError:
                return False
            return True

        try:
            eventually(is_ready, seconds=120)
            yield store
        finally:
            process.kill()
