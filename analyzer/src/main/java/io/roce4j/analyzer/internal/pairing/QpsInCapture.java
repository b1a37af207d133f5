package io.roce4j.analyzer.internal.pairing;

/** What the live flows of all routes say of the hosts' habits, and of the capture point. */
final class QpsInCapture {
    private int firstPort;
    private boolean portsVary;
    private boolean identificationsSkip;
    private int flows;
    private int pairedFlows;

    /** Counts a flow that has sent requests or responses from a UDP port. */
    void count(int port, int change) {
        portsVary |= flows > 0 && port != firstPort;
        firstPort = flows == 0 ? port : firstPort;
        flows += change;
    }

    void countPaired(int change) {
        pairedFlows += change;
    }

    void noteSkippedIdentification() {
        identificationsSkip = true;
    }

    /** Whether a host has sent more between two packets of a flow than the capture holds, maybe for another QP. */
    boolean identificationsSkip() {
        return identificationsSkip;
    }

    /** Whether no port ever differed, so that two flows would share theirs whatever their QPs. */
    boolean haveOnePort() {
        return !portsVary;
    }

    /** Whether a flow is without its opposite. Then any other may be too. */
    boolean lackDirections() {
        return flows > pairedFlows;
    }
}
