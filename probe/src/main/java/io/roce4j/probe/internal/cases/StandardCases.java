package io.roce4j.probe.internal.cases;

import io.roce4j.probe.ProbeCase;
import java.util.ArrayList;
import java.util.List;

/** The suite that ships with the probe. It is written against the public API alone. */
public final class StandardCases {
    private StandardCases() {}

    public static List<ProbeCase> all() {
        List<ProbeCase> cases = new ArrayList<>();
        SendCases.addTo(new CaseGroup("send", cases));
        WriteCases.addTo(new CaseGroup("write", cases));
        ReadCases.addTo(new CaseGroup("read", cases));
        AtomicCases.addTo(new CaseGroup("atomic", cases));
        PsnCases.addTo(new CaseGroup("psn", cases));
        DuplicateCases.addTo(new CaseGroup("duplicate", cases));
        OrderCases.addTo(new CaseGroup("order", cases));
        LengthCases.addTo(new CaseGroup("length", cases));
        AccessCases.addTo(new CaseGroup("access", cases));
        WindowCases.addTo(new CaseGroup("window", cases));
        ReceiveCases.addTo(new CaseGroup("receive", cases));
        HeaderCases.addTo(new CaseGroup("header", cases));
        StateCases.addTo(new CaseGroup("state", cases));
        UcCases.addTo(new CaseGroup("uc", cases));
        UdCases.addTo(new CaseGroup("ud", cases));
        ExtendedCases.addTo(new CaseGroup("extended", cases));
        return List.copyOf(cases);
    }
}
