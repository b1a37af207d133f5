package io.roce4j.lab;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Records Linux's own NVMe-oF and NFS between two rxe guests: {@code lab/record --storage DIRECTORY}. Guest
 * a is the host or client.
 */
public final class StorageRecorder {
    /** How long the slow disk takes over each command. */
    public static final int HELD_MILLIS = 300;

    private static final String RAM_DISK = "modprobe brd rd_nr=1 rd_size=4096; disk=/dev/ram0";
    private static final String SLOW_DISK =
            "modprobe null_blk gb=1 irqmode=2 completion_nsec=" + HELD_MILLIS + "000000; disk=/dev/nullb0";

    /** Serves $disk. */
    private static final String NVME_TARGET = """
            modprobe nvmet-rdma; cd /sys/kernel/config/nvmet
            mkdir -p subsystems/disk/namespaces/1 ports/1; echo 1 >subsystems/disk/attr_allow_any_host
            echo -n $disk >subsystems/disk/namespaces/1/device_path; echo 1 >subsystems/disk/namespaces/1/enable
            cd ports/1; echo rdma >addr_trtype; echo ipv4 >addr_adrfam; echo 4420 >addr_trsvcid
            echo ADDRESS >addr_traddr; ln -s /sys/kernel/config/nvmet/subsystems/disk subsystems/disk
            """.replace("ADDRESS", Node.B.ipv4());

    private static final String NVME_TARGET_END =
            "cd /sys/kernel/config/nvmet; rm ports/1/subsystems/disk; rmdir ports/1 subsystems/disk/namespaces/1 subsystems/disk";
    private static final String NVME_CONNECT = "modprobe nvme-rdma; id=$(cat /proc/sys/kernel/random/uuid);"
            + " nvme connect -t rdma -n disk -s 4420 -I $id -q nqn.2014-08.org.nvmexpress:uuid:$id -a "
            + Node.B.ipv4() + "; until [ -e /dev/nvme0n1 ]; do sleep 0.1; done";

    private static final String NFS_SERVER = """
            set -e; modprobe -a nfsd rpcrdma; mkdir -p /export /var/lib/nfs/v4recovery /run/rpcbind
            touch /etc/exports /var/lib/nfs/{etab,rmtab}; echo _rpc:x:101:101::/:/bin/false >>/etc/passwd
            mount -t tmpfs -o size=8m none /export; mount -t nfsd nfsd /proc/fs/nfsd
            mkdir /export/many; touch /export/many/file-{1..60}
            exec </dev/null >/dev/null 2>&1
            rpcbind; exportfs -o rw,fsid=0,insecure,no_root_squash '*:/export'; rpc.mountd -p 20048
            rpc.nfsd --rdma=20049 --grace-time 10 4; echo Y >/proc/fs/nfsd/v4_end_grace || true
            """;

    /**
     * Direct I/O, so that each block is one command.
     *
     * @param kibibytes the size of each
     */
    public record Workload(int writes, int reads, int kibibytes) {
        String on(String file) {
            return "dd if=/dev/zero of=%s oflag=direct bs=%dk count=%d; dd if=%1$s of=/dev/null iflag=direct bs=%2$dk count=%d"
                    .formatted(file, kibibytes, writes, reads);
        }
    }

    private final Lab lab;
    private final Path directory;
    private boolean nfsIsUp;

    /** Prepares to record into a directory. Both guests must be up. */
    public StorageRecorder(Lab lab, Path directory) {
        this.lab = lab;
        this.directory = directory;
    }

    /** Takes the directory. */
    public static void main(String[] args) throws IOException {
        if (args.length != 1) {
            System.err.println("usage: lab/record --storage DIRECTORY");
            System.exit(2);
        }
        StorageRecorder recorder = new StorageRecorder(Lab.shared(), Files.createDirectories(Path.of(args[0])));
        Workload workload = new Workload(40, 30, 24);
        recorder.nvme("nvme", workload, 0);
        recorder.nvme("nvme-lossy", workload, 2);
        recorder.slowNvme("nvme-slow-target", new Workload(4, 3, 24));
        recorder.nfs("nfs3", "3", workload, 0);
        recorder.nfs("nfs3-lossy", "3", workload, 2);
        recorder.nfs("nfs4", "4.2", workload, 0);
        recorder.nfs("nfs4-lossy", "4.2", workload, 2);
    }

    /** Connects, runs the workload and disconnects. The kernel adds reads of its own, of at most 4 KiB. */
    public Path nvme(String name, Workload workload, int lossPercent) {
        return withTarget(name, RAM_DISK, workload.on("/dev/nvme0n1"), lossPercent);
    }

    /** The same on a slow disk, followed by one read past its end. */
    public Path slowNvme(String name, Workload workload) {
        String steps = workload.on("/dev/nvme0n1") + "; ! nvme read /dev/nvme0n1 -s 100000000 -c 0 -z 512";
        return withTarget(name, SLOW_DISK, steps, 0);
    }

    /** Mounts, runs the workload, lists a directory that needs a reply chunk, and unmounts. */
    public Path nfs(String name, String version, Workload workload, int lossPercent) {
        if (!nfsIsUp) {
            lab.guest(Node.B, NFS_SERVER).succeed();
            nfsIsUp = true;
        }
        String source = version.equals("3")
                ? ",nolock,mountproto=tcp,mountport=20048 " + Node.B.ipv4() + ":/export"
                : " " + Node.B.ipv4() + ":/";
        return record(
                name,
                "modprobe rpcrdma; mkdir -p /mnt; mount -t nfs -o proto=rdma,port=20049,vers=" + version + source
                        + " /mnt",
                workload.on("/mnt/" + name) + "; ls /mnt/many >/dev/null; rm /mnt/" + name,
                "umount /mnt",
                lossPercent);
    }

    private Path withTarget(String name, String disk, String steps, int lossPercent) {
        lab.guest(Node.B, "set -e; " + disk + "; " + NVME_TARGET).succeed();
        try {
            return record(name, NVME_CONNECT, steps, "nvme disconnect -n disk", lossPercent);
        } finally {
            lab.guest(Node.B, NVME_TARGET_END).succeed();
        }
    }

    /** The CM takes seconds to repeat a lost message, so only the steps meet loss. */
    private Path record(String name, String start, String steps, String end, int lossPercent) {
        try (Recording recording = lab.record("br0", directory.resolve(name + ".pcap"))) {
            lab.guest(Node.A, "set -e; " + start).succeed();
            PacketRule there = lab.lose(Node.A, Node.B, lossPercent);
            PacketRule back = lab.lose(Node.B, Node.A, lossPercent);
            try (there;
                    back) {
                lab.guest(Node.A, "set -e; " + steps).succeed();
            }
            lab.guest(Node.A, end).succeed();
            return recording.file();
        }
    }
}
