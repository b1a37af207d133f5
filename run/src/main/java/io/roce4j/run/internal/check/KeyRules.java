package io.roce4j.run.internal.check;

import io.roce4j.run.CheckRule;
import io.roce4j.run.internal.stack.Stack;
import io.roce4j.transport.Access;
import io.roce4j.transport.MemoryWindow;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.RemoteAddress;
import io.roce4j.transport.RemoteMemory;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.Sge;
import io.roce4j.transport.WindowBinding;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Says what is wrong with a request's keys. */
final class KeyRules {
    private final Keys keys;
    private final String request;
    private final Mistake.Call posted;

    /** Judges by {@code keys} the request that is described as {@code request}. */
    KeyRules(Keys keys, String request, Stack posted) {
        this.keys = keys;
        this.request = request;
        this.posted = new Mistake.Call("posted", posted);
    }

    static String nameOf(Access right) {
        return switch (right) {
            case WINDOW_BIND -> "IBV_ACCESS_MW_BIND";
            default -> "IBV_ACCESS_" + right;
        };
    }

    Optional<Mistake> judgeLocal(List<Sge> buffers, ProtectionDomain domain, boolean writes) {
        return buffers.stream()
                .filter(buffer -> buffer.length() > 0)
                .flatMap(buffer -> judge(
                        "lkey",
                        buffer.lkey(),
                        buffer.address(),
                        buffer.length(),
                        domain,
                        writes ? Access.LOCAL_WRITE : null)
                        .stream())
                .findFirst();
    }

    Optional<Mistake> judgeRemote(RemoteAddress target, long length, ProtectionDomain domain, Access right) {
        return length == 0 ? Optional.empty() : judge("rkey", target.rkey(), target.address(), length, domain, right);
    }

    /** Says why a bind has failed. */
    Optional<Mistake> judgeBind(SendRequest.Operands.Bind bind, ProtectionDomain domain) {
        WindowBinding binding = bind.binding();
        Keys.Key region =
                binding.region() == null ? null : keys.at(binding.region().lkey());
        if (region == null) {
            return Optional.empty();
        }
        Set<Access> rights = region.memory.access();
        boolean writes = binding.access().contains(Access.REMOTE_WRITE)
                || binding.access().contains(Access.REMOTE_ATOMIC);
        Access lacking = !rights.contains(Access.WINDOW_BIND)
                ? Access.WINDOW_BIND
                : writes && !rights.contains(Access.LOCAL_WRITE) ? Access.LOCAL_WRITE : null;
        Mistake.Call bound = new Mistake.Call("bound", posted.stack());
        if (lacking != null) {
            return Optional.of(new Mistake(
                    CheckRule.WINDOW_BIND_RIGHT,
                    region.describe() + " lacks " + nameOf(lacking) + ", which " + request + " needs",
                    bound,
                    region.made));
        }
        String why;
        if (!region.memory.domain().equals(domain) || !bind.window().domain().equals(domain)) {
            why = "the queue pair, the window and the region are not in one protection domain";
        } else if (!covers(region.memory, binding.address(), binding.length())) {
            why = range(binding.address(), binding.length()) + " do not lie in " + region.describe();
        } else {
            why = rights.contains(Access.ZERO_BASED)
                    ? "the region is zero-based"
                    : "the window is bound already, or cannot take this binding";
        }
        return Optional.of(new Mistake(CheckRule.WINDOW_BIND_REFUSED, request + " fails: " + why, bound, region.made));
    }

    /** Judges the key that a bind asks for. One of just a tag is fine. */
    Optional<Mistake> judgeNextKey(SendRequest.Operands.Bind bind) {
        int own = bind.window().rkey();
        if (Keys.haveOneIndex(bind.key(), own) || Keys.haveOneIndex(bind.key(), 0)) {
            return Optional.empty();
        }
        Keys.Key source = keys.at(bind.key());
        Keys.Key shown = Objects.requireNonNull(source != null ? source : keys.at(own));
        String message = String.format(
                "%s asks for the key 0x%08x, which is made from %s, not from the window's own 0x%08x",
                request, bind.key(), source == null ? "something else" : "the key of " + source.describe(), own);
        return Optional.of(new Mistake(
                CheckRule.WINDOW_KEY_DERIVED, message, new Mistake.Call("bound", posted.stack()), shown.made));
    }

    private Optional<Mistake> judge(
            String field, int value, long address, long length, ProtectionDomain domain, @Nullable Access right) {
        String use = String.format("%s has the %s 0x%08x for %s", request, field, value, range(address, length));
        Keys.Key key = keys.at(value);
        if (key == null) {
            Keys.Ended ended = keys.endedAt(value);
            return Optional.of(
                    ended == null || ended.key() != value
                            ? new Mistake(CheckRule.KEY_UNKNOWN, use + ", but the device has no such key", posted)
                            : new Mistake(
                                    CheckRule.KEY_UNKNOWN,
                                    use + ", but " + ended.description() + " was "
                                            + ended.call().role(),
                                    posted,
                                    ended.call(),
                                    ended.made()));
        }
        RemoteMemory memory = key.memory;
        if (memory instanceof MemoryWindow window && (field.equals("lkey") || !window.isBound())) {
            return found(
                    CheckRule.KEY_UNKNOWN,
                    use + ", but that is a window's key" + (window.isBound() ? "" : ", and the window is not bound"),
                    key);
        } else if (memory.rkey() != value) {
            return found(
                    CheckRule.KEY_UNKNOWN,
                    use + String.format(", but %s has the key 0x%08x", key.describe(), memory.rkey()),
                    key);
        } else if (!memory.domain().equals(domain)) {
            return found(
                    CheckRule.KEY_DOMAIN,
                    use + ", but " + key.describe() + " is in another protection domain than the queue that uses it",
                    key);
        } else if (right != null && !memory.access().contains(right)) {
            return found(CheckRule.KEY_RIGHT, use + ", but " + key.describe() + " lacks " + nameOf(right), key);
        }
        return covers(memory, address, length)
                ? Optional.empty()
                : found(CheckRule.KEY_RANGE, use + ", but it covers only " + key.describe(), key);
    }

    private Optional<Mistake> found(CheckRule rule, String message, Keys.Key key) {
        return Optional.of(new Mistake(rule, message, posted, key.made));
    }

    private static boolean covers(RemoteMemory memory, long address, long length) {
        long offset = address - memory.address();
        return offset >= 0 && length <= memory.length() - offset;
    }

    private static String range(long address, long length) {
        return length + " bytes at 0x" + Long.toHexString(address);
    }
}
