package io.roce4j.probe.internal.fuzz;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Psn;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import io.roce4j.probe.internal.Limits;
import io.roce4j.transport.Access;
import io.roce4j.transport.QpType;
import io.roce4j.transport.WindowType;
import java.util.EnumSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One move of the fuzzer. Steps name objects by slot and PSNs by distance, never by the target's own numbers, and a step
 * whose objects are missing does nothing. So any subsequence can be played on any target, which is what shrinking needs.
 * The names here are those of the saved file.
 */
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME, property = "step")
@JsonInclude(JsonInclude.Include.NON_DEFAULT)
@JsonSubTypes({
    @JsonSubTypes.Type(Inject.class),
    @JsonSubTypes.Type(Step.Burst.class),
    @JsonSubTypes.Type(Step.OpenQp.class),
    @JsonSubTypes.Type(Step.ResetQp.class),
    @JsonSubTypes.Type(Step.FailQp.class),
    @JsonSubTypes.Type(Step.CloseQp.class),
    @JsonSubTypes.Type(Step.Register.class),
    @JsonSubTypes.Type(Step.Reregister.class),
    @JsonSubTypes.Type(Step.Relocate.class),
    @JsonSubTypes.Type(Step.Deregister.class),
    @JsonSubTypes.Type(Step.Bind.class),
    @JsonSubTypes.Type(Step.Invalidate.class),
    @JsonSubTypes.Type(Step.Deallocate.class),
    @JsonSubTypes.Type(Step.Receive.class),
    @JsonSubTypes.Type(Step.Post.class),
    @JsonSubTypes.Type(Step.Answer.class),
    @JsonSubTypes.Type(Step.Respond.class),
    @JsonSubTypes.Type(Step.Elapse.class),
    @JsonSubTypes.Type(Step.Mad.class),
    @JsonSubTypes.Type(Step.Decide.class)
})
public interface Step {
    int QPS = 4;
    int REGIONS = 4;
    int WINDOWS = 3;
    int DOMAINS = 2;

    /** Creates a QP, in place of the one in that slot. */
    record OpenQp(
            int qp,
            QpType type,
            int domain,
            boolean sharedQueue,
            int firstPsn,
            Set<Access> access,
            int readDepth,
            int rnrTimer,
            boolean stayInRtr)
            implements Step {
        public OpenQp {
            slot("qp", qp, QPS);
            slot("domain", domain, DOMAINS);
            slot("firstPsn", firstPsn, Psn.MASK + 1);
            slot("readDepth", readDepth, 17);
            slot("rnrTimer", rnrTimer, 32);
            Objects.requireNonNull(type, "type is missing");
            access = rights(access);
        }
    }

    /** Takes a QP through RESET back to work. */
    record ResetQp(int qp) implements Step {
        public ResetQp {
            slot("qp", qp, QPS);
        }
    }

    /** Moves a QP to ERR. */
    record FailQp(int qp) implements Step {
        public FailQp {
            slot("qp", qp, QPS);
        }
    }

    record CloseQp(int qp) implements Step {
        public CloseQp {
            slot("qp", qp, QPS);
        }
    }

    record Register(int region, int domain, int offset, int length, Set<Access> access) implements Step {
        public Register {
            slot("region", region, REGIONS);
            slot("domain", domain, DOMAINS);
            access = rights(access);
        }
    }

    record Reregister(int region, int domain, Set<Access> access) implements Step {
        public Reregister {
            slot("region", region, REGIONS);
            slot("domain", domain, DOMAINS);
            access = rights(access);
        }
    }

    /** Re-registers a region over another range. On a fixed device, moves to its key's start (offset 0) or end. */
    record Relocate(int region, int offset, int length) implements Step {
        public Relocate {
            slot("region", region, REGIONS);
        }
    }

    record Deregister(int region) implements Step {
        public Deregister {
            slot("region", region, REGIONS);
        }
    }

    /** Binds a window, after allocating it if the slot holds none that can be bound so. */
    record Bind(int window, WindowType type, int qp, int region, int offset, int length, Set<Access> access)
            implements Step {
        public Bind {
            slot("window", window, WINDOWS);
            slot("qp", qp, QPS);
            slot("region", region, REGIONS);
            Objects.requireNonNull(type, "type is missing");
            access = rights(access);
        }
    }

    record Invalidate(int window) implements Step {
        public Invalidate {
            slot("window", window, WINDOWS);
        }
    }

    record Deallocate(int window) implements Step {
        public Deallocate {
            slot("window", window, WINDOWS);
        }
    }

    /** Posts a receive under a region's key, whether or not the region covers it. */
    record Receive(int qp, int region, int offset, int length) implements Step {
        public Receive {
            slot("qp", qp, QPS);
            slot("region", region, REGIONS);
        }
    }

    /**
     * Sends READs of a whole region back to back, and then runs the device for a few turns only.
     *
     * @param repeats whether all have the PSN of the first
     * @param turns how far the device gets before the region is closed; negative to leave it open
     */
    record Burst(int qp, int region, int count, boolean repeats, int turns) implements Step {
        public Burst {
            slot("qp", qp, QPS);
            slot("region", region, REGIONS);
            Limits.check("count", count, 1, 1000);
            Limits.check("turns", turns, -1, 10_000);
        }
    }

    /** Has the requester post a request. */
    record Post(Kind kind, int length, boolean unsignaled, boolean fenced) implements Step {
        public Post {
            Limits.check("length", length, 0, 3L * Mtu.MAX);
            if (!Objects.requireNonNull(kind, "kind is missing").isRequest() || kind == Kind.RESYNC) {
                throw new IllegalArgumentException(kind + " cannot be posted");
            }
        }
    }

    /** Sends the requester the response that it should get next. */
    record Answer() implements Step {}

    /** Sends the requester any response. The PSN counts from the one that {@link Answer} would use. */
    record Respond(int opcode, int psn, int syndrome, int payload) implements Step {
        public Respond {
            Limits.check("opcode", opcode, 0, 0xFF);
            Limits.check("syndrome", syndrome, 0, 0xFF);
            Limits.check("payload", payload, 0, Inject.MOST_PAYLOAD);
        }
    }

    /** Lets virtual time pass. */
    record Elapse(int micros) implements Step {
        public Elapse {
            Limits.check("micros", micros, 0, Integer.MAX_VALUE);
        }
    }

    /**
     * Sends the connection manager a message that would be right for one of a few conversations.
     *
     * @param changes fields to overwrite
     * @param lengthChange bytes to add to the 256, or to take away
     */
    record Mad(int conversation, CmType type, Map<CmField, Long> changes, int lengthChange) implements Step {
        public Mad {
            slot("conversation", conversation, CmEpisode.CONVERSATIONS);
            Limits.check("lengthChange", lengthChange, -CmMessage.LENGTH, CmMessage.LENGTH);
            Objects.requireNonNull(type, "type is missing");
            changes = changes == null ? Map.of() : new TreeMap<>(changes);
        }
    }

    /** Has the application above the connection manager act. */
    record Decide(CmApplication.Action action, int choice) implements Step {
        public Decide {
            Objects.requireNonNull(action, "action is missing");
        }
    }

    private static void slot(String name, int value, int count) {
        Limits.check(name, value, 0, count - 1L);
    }

    private static Set<Access> rights(@Nullable Set<Access> given) {
        Set<Access> copy = EnumSet.noneOf(Access.class);
        if (given != null) {
            given.forEach(right -> copy.add(Objects.requireNonNull(right, "a right is null")));
        }
        return copy;
    }
}
