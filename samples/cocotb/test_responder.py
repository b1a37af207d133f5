"""Tests responder.v, or the file that is named: python test_responder.py [FILE.v]"""

import shlex
import sys
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotb_tools.runner import get_results, get_runner
from roce_cocotb import RoceLink

# What is wired into the design, and what it lacks.
DEVICE = shlex.split("""
    --bind 192.0.2.1 --peer 192.0.2.2 --mac 02:00:00:00:00:02 --mtu 256
    --qpn 17 --psn 0 --rkey 0x1234 --va 0x10000 --length 1024
    --without agent,requester,send,atomic,immediate,extended --quiet-time 500ns
""")


async def start(dut: Any) -> RoceLink:
    async def reset() -> None:
        dut.rst.value = 1
        await ClockCycles(dut.clk, 2)
        dut.rst.value = 0

    Clock(dut.clk, 4, "ns").start()
    link = RoceLink(dut, dut.clk, reset=reset)
    await reset()
    return link


@cocotb.test()
async def probe(dut: Any) -> None:
    link = await start(dut)
    assert await link.run("probe", *DEVICE, "--fail-on-skip", "--junit", "probe.xml") == 0


@cocotb.test()
async def fuzz(dut: Any) -> None:
    link = await start(dut)
    assert await link.run("fuzz", *DEVICE, "--seed", "1", "--packets", "300", "--shrink-seconds", "5") == 0


if __name__ == "__main__":
    design = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_name("responder.v")
    runner = get_runner("icarus")
    runner.build(sources=[design], hdl_toplevel="responder", always=True, timescale=("1ns", "1ps"))
    _, failed = get_results(runner.test(hdl_toplevel="responder", test_module="test_responder"))
    sys.exit(1 if failed else 0)
