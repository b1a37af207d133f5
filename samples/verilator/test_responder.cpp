// Tests the responder of the cocotb sample with Verilator.
#include "Vresponder.h"
#include "Vresponder___024root.h"
#include "roce_verilator.h"

#include <cstdint>
#include <exception>
#include <iostream>
#include <string>

int main() try {
    // What is wired into the design, and what it lacks.
    const std::string device =
        " --bind 192.0.2.1 --peer 192.0.2.2 --mac 02:00:00:00:00:02 --mtu 256"
        " --qpn 17 --psn 0 --rkey 0x1234 --va 0x10000 --length 1024"
        " --without agent,requester,send,atomic,immediate,extended --quiet-time 500ns";
    Vresponder design;
    roce::Link link(design, 4);
    link.chooses_psn = true;
    link.reset = [&](const roce::Fields &fields) {
        design.rst = 1;
        link.tick(2);
        design.rst = 0;
        design.rootp->responder__DOT__expected_psn =
            fields.count("psn") != 0 ? std::stoul(fields.at("psn")) : 0;
    };
    link.memory = [&](uint64_t offset) {
        return offset < 1024 ? &design.rootp->responder__DOT__memory[offset] : nullptr;
    };
    link.reset({});
    const int probed = link.run("probe --fail-on-skip --junit probe.xml" + device);
    link.reset({});
    return probed | link.run("fuzz --seed 1 --packets 5000 --shrink-seconds 5" + device);
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 2;
}
