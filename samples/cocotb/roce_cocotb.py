"""Lets `roce probe` and `roce fuzz` test a design in a cocotb simulation.

The design has an AXI-stream input and output of Ethernet frames, without preamble and FCS.
"""

import inspect
import os
import select
import socket
import subprocess
import tempfile
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any

import cocotb
from cocotb.triggers import Event, First, RisingEdge, Timer
from cocotb.utils import get_sim_time

SIGNALS = ("tdata", "tkeep", "tlast", "tvalid", "tready")


class RoceLink:
    """Carries frames between the design and roce. Time passes only when roce asks."""

    def __init__(
        self,
        dut: Any,
        clock: Any,
        rx: str = "s_axis",
        tx: str = "m_axis",
        reset: Callable[..., Awaitable[None]] | None = None,
        post: Callable[[dict[str, str]], Awaitable[bool]] | None = None,
        memory: Any = None,
        receive: Callable[[dict[str, str]], Awaitable[bool]] | None = None,
        completion: Callable[[], tuple[int, int, int, int, int] | None] | None = None,
    ) -> None:
        """`reset` restores the QP, and may take the keywords `psn` and `uc`. `post` makes the design send and `receive`
        posts a receive; both tell whether they can. `memory` is the design's array of bytes from --va on. `completion`
        takes the next one, as id, status, opcode, length and immediate."""
        self.clock, self.reset, self.memory, self.completion = clock, reset, memory, completion
        self.posts = {"post": post, "recv": receive}
        self.rx = {name: getattr(dut, f"{rx}_{name}") for name in SIGNALS}
        self.tx = {name: getattr(dut, f"{tx}_{name}") for name in SIGNALS}
        self.frames: deque[bytes] = deque()
        self.arrived = Event()
        self.rx["tvalid"].value = 0
        self.tx["tready"].value = 1
        cocotb.start_soon(self._collect())

    async def run(self, *arguments: str) -> int:
        """Runs roce, or the program in $ROCE, with these arguments, and returns its exit status."""
        with tempfile.TemporaryDirectory() as directory, socket.socket(socket.AF_UNIX) as server:
            path = os.path.join(directory, "frames")
            server.bind(path)
            server.listen()
            command = [os.environ.get("ROCE", "roce"), *arguments, "--sim", path]
            with subprocess.Popen(command) as roce:  # noqa: ASYNC220 - the simulation is meant to wait
                while roce.poll() is None:
                    if select.select([server], [], [], 0.1)[0]:
                        await self._serve(server.accept()[0])
                return roce.returncode

    async def _serve(self, connection: socket.socket) -> None:
        with connection, connection.makefile("r") as lines:
            for line in lines:
                command, *words = line.split()
                answer = await self._obey(command, dict(word.split("=") for word in words))
                connection.sendall(f"{answer} now={int(get_sim_time('ns'))}\n".encode())

    async def _obey(self, command: str, fields: dict[str, str]) -> str:
        if command == "hello":
            offers = {"reset": self.reset, "memory": self.memory, "poll": self.completion, **self.posts}
            choices = inspect.signature(self.reset).parameters if self.reset else {}
            abilities = [name for name, offer in offers.items() if offer is not None]
            return "ok can=" + ",".join(abilities + [name for name in ("psn", "uc") if name in choices])
        if command in ("load", "dump"):
            return await self._copy_memory(int(fields["off"]), int(fields["len"]), fields.get("hex"))
        if command == "poll" and self.completion:
            return "ok wc=" + ":".join(map(str, self.completion() or ()))
        if command == "frame":
            await self._drive(bytes.fromhex(fields["hex"]))
        elif command == "run":
            if not self.frames and int(fields["ns"]) > 0:
                self.arrived.clear()
                await First(self.arrived.wait(), Timer(int(fields["ns"]), "ns"))
            if self.frames:
                return f"ok frame={self.frames.popleft().hex()}"
        elif command == "reset" and self.reset:
            chosen = {"psn": int(fields["psn"])} if "psn" in fields else {}
            await self.reset(**chosen, **({"uc": True} if "type" in fields else {}))
            self.frames.clear()
        elif not ((post := self.posts.get(command)) and await post(fields)):
            return "error"
        return "ok"

    async def _copy_memory(self, offset: int, length: int, loaded: str | None) -> str:
        if offset + length > len(self.memory):
            return "error beyond the memory"
        cells = [self.memory[at] for at in range(offset, offset + length)]
        if loaded is None:
            return "ok hex=" + bytes(int(cell.value) for cell in cells).hex()
        for cell, byte in zip(cells, bytes.fromhex(loaded), strict=True):
            cell.value = byte
        await RisingEdge(self.clock)
        return "ok"

    async def _drive(self, frame: bytes) -> None:
        lanes = len(self.rx["tkeep"])
        await RisingEdge(self.clock)
        for start in range(0, len(frame), lanes):
            beat = frame[start : start + lanes]
            self.rx["tdata"].value = int.from_bytes(beat, "little")
            self.rx["tkeep"].value = (1 << len(beat)) - 1
            self.rx["tlast"].value = int(start + lanes >= len(frame))
            self.rx["tvalid"].value = 1
            await RisingEdge(self.clock)
            while self.rx["tready"].value != 1:
                await RisingEdge(self.clock)
        self.rx["tvalid"].value = 0

    async def _collect(self) -> None:
        frame = bytearray()
        while True:
            if self.tx["tvalid"].value != 1:
                await RisingEdge(self.tx["tvalid"])
            await RisingEdge(self.clock)
            if self.tx["tvalid"].value == 1:
                # Lanes that are not kept may hold X.
                data, keep = str(self.tx["tdata"].value)[::-1], str(self.tx["tkeep"].value)[::-1]
                frame += bytes(int(data[8 * i : 8 * i + 8][::-1], 2) for i, bit in enumerate(keep) if bit == "1")
                if self.tx["tlast"].value == 1:
                    self.frames.append(bytes(frame))
                    frame.clear()
                    self.arrived.set()
