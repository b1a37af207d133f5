package io.roce4j.transport.internal.udp;

import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/**
 * Notices when a thread turns from one device to another. A thread that waits on one device for what the other must
 * answer would else wait until the other's own thread came out of standby.
 */
final class PollingThread {
    private static final ThreadLocal<PollingThread> CURRENT = ThreadLocal.withInitial(PollingThread::new);

    private WeakReference<@Nullable RealTimeDriver> last = new WeakReference<>(null);
    private @Nullable WeakReference<@Nullable RealTimeDriver> left;

    private PollingThread() {}

    /** Notes a poll. The second in a row hands the earlier device back, so that polling two in turn hands back neither. */
    static void polls(RealTimeDriver driver, WeakReference<@Nullable RealTimeDriver> reference) {
        PollingThread thread = CURRENT.get();
        if (!thread.last.refersTo(driver)) {
            thread.left = thread.last;
            thread.last = reference;
        } else if (thread.left != null) {
            RealTimeDriver earlier = thread.left.get();
            thread.left = null;
            if (earlier != null) {
                earlier.handBack();
            }
        }
    }
}
