package io.roce4j.tools.perf;

import java.io.IOException;

/** A look at the peer that is taken now and then during a wait, and may end it. */
interface Watch {
    int INTERVAL_MILLIS = 100;

    void look() throws IOException;
}
