package io.roce4j.lab;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestInstance;

/** One verbs-shell and one roce agent for all the tests of a class. */
@Tag("lab")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class WithBothEndpoints {
    Lab lab;
    Endpoint rxe;
    Endpoint ours;

    @BeforeAll
    void start() {
        lab = Lab.shared();
        rxe = lab.endpoint(Node.B);
        ours = lab.endpoint(Node.HOST);
    }

    @AfterAll
    void stop() {
        try (Endpoint first = rxe) {
            ours.close();
        }
    }
}
