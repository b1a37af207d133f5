package io.roce4j.run.internal.link;

import io.roce4j.run.internal.os.ProcessMemory;

/** The kernel's part, which the run plays. */
public interface Kernel {
    /** Opens {@code /dev/infiniband/uverbsN}. */
    DeviceFile openVerbs(int device);

    /** Opens {@code /dev/infiniband/rdma_cm}. */
    DeviceFile openCm();

    /** Takes the requests that were posted without a doorbell, and tells whether there were any. */
    boolean takePosts();

    /** Tells whether a program may post without a doorbell, so that the device must not sleep. */
    boolean isPolling();

    /** Takes note of memory that goes, and tells whether any of it is registered. */
    boolean release(ProcessMemory.Release how, Command range);

    /** The call that made a watched command has returned. */
    void onReturned(Program program, long serial);

    /** Brings the counters in sysfs up to date. */
    void refreshCounters();

    /** Tells the programmer something, once. */
    void say(String message);
}
