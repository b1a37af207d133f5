// Lets `roce probe` and `roce fuzz` test a design in a Verilator simulation. It needs C++17 and
// Linux.
//
// The design has a clock `clk`, and an AXI-stream input `s_axis` and output `m_axis` of Ethernet
// frames, of any width, without preamble and FCS. For other names, define ROCE_CLOCK, ROCE_RX or
// ROCE_TX before this file is included.
#ifndef ROCE_VERILATOR_H
#define ROCE_VERILATOR_H

#include <poll.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/types.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

#ifndef ROCE_CLOCK
#define ROCE_CLOCK clk
#endif
#ifndef ROCE_RX
#define ROCE_RX(signal) s_axis_##signal
#endif
#ifndef ROCE_TX
#define ROCE_TX(signal) m_axis_##signal
#endif

namespace roce {

using Bytes = std::vector<uint8_t>;
using Fields = std::map<std::string, std::string>;

// A completion, in the numbers of libibverbs.
struct Completion {
    uint64_t id;
    unsigned status, opcode, length, immediate;
};

// What the bench can do. Each may be left empty, and each may call tick().
struct Bench {
    std::function<void(const Fields &)> reset;
    std::function<bool(const Fields &)> post;
    std::function<bool(const Fields &)> receive;
    std::function<std::optional<Completion>()> completion;

    // The byte of the design's memory at an offset from --va, or null beyond the memory.
    std::function<uint8_t *(uint64_t)> memory;

    // Whether reset obeys its fields psn and type.
    bool chooses_psn = false, has_uc = false;

    // Called after each edge of the clock with the time in nanoseconds, as for a waveform.
    std::function<void(uint64_t)> on_edge;
};

// Carries frames between the design and roce. Time passes only when roce asks, or in tick().
template <typename Design> class Link : public Bench {
  public:
    Link(Design &design, uint64_t period_ns) : design(design), period_ns(period_ns) {
        design.ROCE_RX(tvalid) = 0;
        design.ROCE_TX(tready) = 1;
    }

    // Runs for some cycles, and tells whether the design took the input's beat in the last one.
    bool tick(unsigned cycles = 1) {
        bool taken = false;
        for (unsigned cycle = 0; cycle < cycles; cycle++) {
            edge(0, period_ns / 2);
            taken = design.ROCE_RX(tvalid) && design.ROCE_RX(tready);
            if (design.ROCE_TX(tvalid)) {
                collect();
            }
            edge(1, period_ns - period_ns / 2);
        }
        return taken;
    }

    // Runs roce, or the program in $ROCE, with these arguments, and returns its exit status.
    int run(const std::string &arguments) {
        std::string directory = std::filesystem::temp_directory_path() / "roce-XXXXXX";
        check(mkdtemp(directory.data()) != nullptr, "mkdtemp");
        const std::string path = directory + "/frames";
        sockaddr_un address{AF_UNIX, {}};
        path.copy(address.sun_path, sizeof address.sun_path - 1);
        pollfd server{socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), POLLIN, 0};
        check(bind(server.fd, reinterpret_cast<sockaddr *>(&address), sizeof address) == 0 &&
                  listen(server.fd, 1) == 0,
              "bind");
        const pid_t roce = spawn(arguments, path);
        int status = 0;
        while (waitpid(roce, &status, WNOHANG) == 0) {
            if (poll(&server, 1, 100) > 0) {
                serve(accept(server.fd, nullptr, nullptr));
            }
        }
        close(server.fd);
        std::filesystem::remove_all(directory);
        return WIFEXITED(status) ? WEXITSTATUS(status) : 2;
    }

  private:
    static constexpr unsigned longest_stall = 1000000;
    static constexpr size_t lanes = sizeof(Design::ROCE_RX(tdata));

    Design &design;
    const uint64_t period_ns;
    uint64_t now_ns = 0;
    Bytes leaving;
    std::deque<Bytes> frames;

    static void check(bool succeeded, const char *call) {
        if (!succeeded) {
            throw std::system_error(errno, std::generic_category(), call);
        }
    }

    // Verilator keeps a signal of any width with its lowest byte first.
    template <typename Signal> static uint8_t *bytes_of(Signal &signal) {
        return reinterpret_cast<uint8_t *>(&signal);
    }

    static std::string hex(const Bytes &bytes) {
        std::string text;
        for (const uint8_t byte : bytes) {
            text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
        }
        return text;
    }

    static Bytes unhex(const std::string &text) {
        Bytes bytes;
        for (size_t at = 0; at < text.size(); at += 2) {
            bytes.push_back(static_cast<uint8_t>(std::stoul(text.substr(at, 2), nullptr, 16)));
        }
        return bytes;
    }

    static pid_t spawn(const std::string &arguments, const std::string &path) {
        const char *chosen = getenv("ROCE");
        std::vector<std::string> words{chosen != nullptr ? chosen : "roce"};
        std::istringstream given(arguments);
        for (std::string word; given >> word;) {
            words.push_back(word);
        }
        words.insert(words.end(), {"--sim", path});
        std::vector<char *> pointers(words.size() + 1);
        for (size_t i = 0; i < words.size(); i++) {
            pointers[i] = words[i].data();
        }
        pid_t roce = 0;
        errno = posix_spawnp(&roce, pointers[0], nullptr, nullptr, pointers.data(), environ);
        check(errno == 0, pointers[0]);
        return roce;
    }

    void edge(uint8_t level, uint64_t lasting_ns) {
        design.ROCE_CLOCK = level;
        design.eval();
        if (on_edge) {
            on_edge(now_ns);
        }
        now_ns += lasting_ns;
    }

    void collect() {
        for (size_t lane = 0; lane < sizeof design.ROCE_TX(tdata); lane++) {
            if ((bytes_of(design.ROCE_TX(tkeep))[lane / 8] >> lane % 8 & 1) != 0) {
                leaving.push_back(bytes_of(design.ROCE_TX(tdata))[lane]);
            }
        }
        if (design.ROCE_TX(tlast)) {
            frames.push_back(leaving);
            leaving.clear();
        }
    }

    void drive(const Bytes &frame) {
        for (size_t start = 0; start < frame.size(); start += lanes) {
            std::memset(bytes_of(design.ROCE_RX(tkeep)), 0, sizeof design.ROCE_RX(tkeep));
            for (size_t lane = 0; lane < lanes; lane++) {
                const bool kept = start + lane < frame.size();
                bytes_of(design.ROCE_RX(tdata))[lane] = kept ? frame[start + lane] : 0;
                bytes_of(design.ROCE_RX(tkeep))[lane / 8] |= (kept ? 1 : 0) << lane % 8;
            }
            design.ROCE_RX(tlast) = start + lanes >= frame.size();
            design.ROCE_RX(tvalid) = 1;
            for (unsigned stalled = 0; !tick(); stalled++) {
                if (stalled == longest_stall) {
                    throw std::runtime_error(
                        "the design has not raised tready for a million cycles");
                }
            }
        }
        design.ROCE_RX(tvalid) = 0;
    }

    void serve(int connection) {
        std::string input;
        char chunk[4096];
        for (ssize_t count = 0; (count = read(connection, chunk, sizeof chunk)) > 0;) {
            input.append(chunk, static_cast<size_t>(count));
            if (input.back() == '\n') {
                std::string answer = obey(input);
                answer += " now=" + std::to_string(now_ns) + "\n";
                send(connection, answer.data(), answer.size(), MSG_NOSIGNAL);
                input.clear();
            }
        }
        close(connection);
    }

    std::string obey(const std::string &line) {
        std::istringstream words(line);
        std::string command;
        words >> command;
        Fields fields;
        for (std::string word; words >> word;) {
            fields[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
        }
        if (command == "hello") {
            return std::string("ok can=") + (reset ? "reset," : "") + (post ? "post," : "") +
                   (receive ? "recv," : "") + (completion ? "poll," : "") +
                   (memory ? "memory," : "") + (chooses_psn ? "psn," : "") + (has_uc ? "uc" : "");
        }
        if (command == "run") {
            return run_for(std::stoull(fields["ns"]));
        }
        if (command == "load" || command == "dump") {
            return copy_memory(fields);
        }
        if (command == "poll") {
            return next_completion();
        }
        if (command == "frame") {
            drive(unhex(fields["hex"]));
        } else if (command == "reset") {
            reset(fields);
            leaving.clear();
            frames.clear();
        } else if (!(command == "post" && post(fields)) &&
                   !(command == "recv" && receive(fields))) {
            return "error";
        }
        return "ok";
    }

    std::string run_for(uint64_t ns) {
        for (const uint64_t end = now_ns + ns; frames.empty() && now_ns < end;) {
            tick();
        }
        if (frames.empty()) {
            return "ok";
        }
        const Bytes oldest = frames.front();
        frames.pop_front();
        return "ok frame=" + hex(oldest);
    }

    std::string copy_memory(Fields &fields) {
        const uint64_t offset = std::stoull(fields["off"]);
        const bool loads = fields.count("hex") != 0;
        Bytes bytes = loads ? unhex(fields["hex"]) : Bytes(std::stoul(fields["len"]));
        for (size_t i = 0; i < bytes.size(); i++) {
            uint8_t *byte = memory(offset + i);
            if (byte == nullptr) {
                return "error beyond the memory";
            }
            *byte = bytes[i] = loads ? bytes[i] : *byte;
        }
        return loads ? "ok" : "ok hex=" + hex(bytes);
    }

    std::string next_completion() {
        std::ostringstream answer;
        answer << "ok";
        if (const std::optional<Completion> done = completion()) {
            answer << " wc=" << done->id << ':' << done->status << ':' << done->opcode << ':'
                   << done->length << ':' << done->immediate;
        }
        return answer.str();
    }
};

} // namespace roce

#endif
