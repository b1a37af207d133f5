package io.roce4j.analyzer.internal.sequence;

/** What one flow or storage queue has drawn from the {@link Budget}. */
public final class Allowance {
    private final Budget budget;
    private long drawn;
    private long drawnForLatencies;

    public Allowance(Budget budget) {
        this.budget = budget;
    }

    /** For what keeps totals right. */
    public boolean draw(long bytes) {
        boolean granted = budget.has(bytes);
        giveBack(granted ? -bytes : 0);
        return granted;
    }

    /** For what only sharpens a detail, and must leave room for the rest. */
    public boolean drawIfPlenty(long bytes) {
        if (!budget.hasPlenty(bytes)) {
            note(Budget.Loss.HISTORY);
            return false;
        }
        return draw(bytes);
    }

    public void giveBack(long bytes) {
        drawn -= bytes;
        budget.charge(-bytes);
    }

    public void note(Budget.Loss loss) {
        budget.note(loss);
    }

    /** Gives back everything. */
    public void close() {
        budget.charge(-drawn);
        budget.chargeForLatencies(-drawnForLatencies);
        drawn = 0;
        drawnForLatencies = 0;
    }

    SpareMessages spares() {
        return budget.spares;
    }

    /** Makes room for more latencies, or with a negative amount for fewer. */
    boolean drawForLatencies(long bytes) {
        if (bytes > 0 && !budget.hasForLatencies(bytes)) {
            return false;
        }
        drawnForLatencies += bytes;
        budget.chargeForLatencies(bytes);
        return true;
    }
}
