package io.roce4j.analyzer;

import java.util.Map;

/** A case for each rule of the upper layers. */
final class StorageCases {
    private StorageCases() {}

    static void addTo(Map<Rule, RuleCase> cases) {
        cases.put(
                Rule.TRANSFER_OUTSIDE_COMMAND,
                (w, bad) -> nvme(w).read(1).data(1, bad ? 1 : 0).complete(1, 0));
        cases.put(Rule.TRANSFER_AFTER_COMPLETION, (w, bad) -> {
            StorageWire queue = nvme(w).read(1).complete(1, 0).read(1);
            // The same key is offered again by a command that the capture lacks, or by none.
            (bad ? queue.complete(1, 0) : queue.missLast()).data(1, 0).read(2);
        });
        cases.put(Rule.QUEUE_DEPTH_EXCEEDED, (w, bad) -> {
            StorageWire client = new StorageWire(w);
            for (int xid = 1; xid <= 3; xid++) {
                client.call(xid).reply(xid, bad ? 2 : 3, 0);
            }
            client.call(4).call(5).call(6).reply(4, 2, 0).reply(5, 2, 0).reply(6, 2, 0);
        });
        cases.put(Rule.COMMAND_UNFINISHED, (w, bad) -> {
            StorageWire queue = nvme(w).read(1).data(1, 0);
            if (!bad) {
                queue.complete(1, 0).missLast();
            }
            w.waitMillis(2000);
            queue.read(2).data(2, 0).complete(2, 0);
        });
        cases.put(Rule.COMMAND_FAILED, (w, bad) -> nvme(w).read(1).complete(1, bad ? 0x281 : 0));
        cases.put(Rule.COMMAND_SUSPECT, (w, bad) -> {
            StorageWire queue = nvme(w).read(1).complete(1, 0);
            (bad ? queue : queue.read(1)).data(1, 0);
        });
    }

    private static StorageWire nvme(Wire wire) {
        return new StorageWire(wire).warmUp();
    }
}
