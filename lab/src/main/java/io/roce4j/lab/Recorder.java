package io.roce4j.lab;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;

/** Records the sample captures between two rxe guests: {@code lab/record DIRECTORY [SEED]}. */
public final class Recorder {
    private static final String SERVER = Node.B.ipv4();

    private static final String NVME_TARGET = """
            set -e; modprobe brd rd_nr=1 rd_size=4096; modprobe nvmet-rdma; cd /sys/kernel/config/nvmet
            mkdir -p subsystems/disk/namespaces/1 ports/1; echo 1 >subsystems/disk/attr_allow_any_host
            echo -n /dev/ram0 >subsystems/disk/namespaces/1/device_path; echo 1 >subsystems/disk/namespaces/1/enable
            cd ports/1; echo rdma >addr_trtype; echo ipv4 >addr_adrfam; echo 4420 >addr_trsvcid
            echo ADDRESS >addr_traddr; ln -s /sys/kernel/config/nvmet/subsystems/disk subsystems/disk
            """.replace("ADDRESS", SERVER);
    private static final String NVME_TARGET_END = "cd /sys/kernel/config/nvmet; rm ports/1/subsystems/disk;"
            + " rmdir ports/1 subsystems/disk/namespaces/1 subsystems/disk";

    private final Lab lab;
    private final Path directory;
    private final long seed;
    private final String kernel;

    /** Prepares to record into a directory, with the sizes and PSNs of a seed. Both guests must be up. */
    public Recorder(Lab lab, Path directory, long seed) {
        this.lab = lab;
        this.directory = directory;
        this.seed = seed;
        this.kernel = lab.guest(Node.A, "uname -r").succeed();
    }

    /** Takes the directory and, optionally, the seed. */
    public static void main(String[] args) {
        if (args.length < 1 || args.length > 2 || (args.length == 2 && !args[1].matches("\\d{1,18}"))) {
            System.err.println("usage: lab/record DIRECTORY [SEED]");
            System.exit(2);
        }
        long seed = args.length == 2 ? Long.parseLong(args[1]) : new Random().nextInt(1_000_000);
        try {
            Path directory = Files.createDirectories(Path.of(args[0]));
            new Recorder(Lab.shared(), directory, seed).recordAll();
        } catch (IOException e) {
            System.err.println("cannot write to " + args[0] + ": " + e);
            System.exit(2);
        } catch (IllegalStateException labFailure) {
            System.err.println(labFailure.getMessage());
            System.exit(2);
        }
        System.out.println("Recorded with seed " + seed + " in " + args[0]);
    }

    /** Writes NAME.pcap and NAME.txt for every sample. */
    public void recordAll() throws IOException {
        Files.createDirectories(directory);
        for (boolean ipv6 : new boolean[] {false, true}) {
            try (Endpoint a = lab.endpoint(Node.A, ipv6);
                    Endpoint b = lab.endpoint(Node.B, ipv6)) {
                for (Scenario scenario : Scenario.all()) {
                    if (scenario.ipv6() == ipv6) {
                        save(scenario.name(), scenario.device(), () -> scenario.play(lab, a, b, seed));
                    }
                }
            }
        }
        recordPrograms(new Random(seed));
    }

    private void recordPrograms(Random random) throws IOException {
        String rping = " -a " + SERVER + " -V -C 4 -S " + random.nextInt(100, 6000);
        savePair("cm-rping", "rping -s" + rping, "rping -c" + rping);
        String udaddy = "udaddy -C 4 -S " + random.nextInt(1, 1000);
        savePair("cm-udaddy", udaddy, udaddy + " -s " + SERVER);
        String pingpong = "ibv_rc_pingpong -g 1 -n 10 -c -s " + random.nextInt(1, 6000);
        savePair("rc-pingpong", pingpong, pingpong + " " + SERVER);
        String perftest = "ib_write_bw -F -x 1 -u 19 -n 20 -q 2 -s " + random.nextInt(4097, 12_000);
        savePair("perftest-write-bw", perftest, perftest + " " + SERVER);
        String refused = "! rping -c -a " + SERVER + " -p " + random.nextInt(7000, 8000);
        save("cm-no-listener", "br0", () -> client(refused));
        lab.guest(Node.B, NVME_TARGET).succeed();
        String transfer = " bs=" + 4 * random.nextInt(4, 12) + "k count=2";
        save(
                "nvme-over-fabrics",
                "br0",
                () -> client(String.join(
                        " && ",
                        "modprobe nvme-rdma",
                        "id=$(cat /proc/sys/kernel/random/uuid)",
                        "nvme connect -t rdma -n disk -s 4420 -I $id -q nqn.2014-08.org.nvmexpress:uuid:$id -a "
                                + SERVER,
                        "until [ -e /dev/nvme0n1 ]; do sleep 0.1; done",
                        "dd if=/dev/urandom of=/dev/nvme0n1 oflag=direct" + transfer,
                        "dd if=/dev/nvme0n1 of=/dev/null iflag=direct" + transfer,
                        "nvme disconnect -n disk")));
        lab.guest(Node.B, NVME_TARGET_END).succeed();
    }

    private List<String> client(String command) {
        return List.of("a$ " + command, lab.guest(Node.A, command).succeed());
    }

    private void savePair(String name, String serverCommand, String clientCommand) throws IOException {
        save(name, "br0", () -> {
            try (Program server = lab.guestServer(Node.B, serverCommand)) {
                List<String> client = client(clientCommand);
                return List.of("b$ " + serverCommand, server.succeed(), "", client.get(0), client.get(1));
            }
        });
    }

    private void save(String name, String device, Supplier<List<String>> play) throws IOException {
        List<String> text = new ArrayList<>();
        text.add("# Linux %s, captured on %s with seed %d. a is %s, b is %s."
                .formatted(kernel, device, seed, Node.A.ipv4(), SERVER));
        Recording recording = lab.record(device, directory.resolve(name + ".pcap"));
        try (recording) {
            text.addAll(play.get());
        }
        Files.write(directory.resolve(name + ".txt"), text);
    }
}
