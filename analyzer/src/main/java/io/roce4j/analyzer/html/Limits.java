package io.roce4j.analyzer.html;

/** How much of a report a page holds. Each list comes worst first, so what is cut matters least. */
final class Limits {
    /** For all that is packed. The scripts, the summary and the blocks that cross this take under 1 MB more. */
    static final int ROOM_BYTES = 8_800_000;

    static final int KEYS = 200;
    static final int PAUSE_SENDERS = 200;
    static final int LOST_PACKETS = 200;
    static final int FINDINGS_WITH_LADDERS = 200;
    static final int CONNECTIONS_WITH_PLOTS = 2000;

    /** What a table shows before it is scrolled. */
    static final int ROWS_IN_SIGHT = 10;

    /** Of the text report, for a browser without scripts. Escaping can make six bytes of one. */
    static final int TEXT_CHARACTERS = 40_000;

    static final Share OCCURRENCES = new Share(600, 3, 100);
    static final Share POINTS_OF_A_SERIES = new Share(150_000, 60, 4000);
    static final Share FIRST_PACKETS = new Share(8000, 24, 2000);
    static final int LAST_PACKETS = 6;

    /** How far back the evidence for a later occurrence can lie. */
    static final Share RECENT_PACKETS = new Share(8000, 64, 4000);

    static final int KINDS_OF_QUEUES = 2000;
    static final int PACKETS_OF_A_SLOW_COMMAND = 24;

    static final int EVIDENCE_FRAMES = 3;

    /** Packets of the same connection before and after a finding's frame. */
    static final int NEIGHBOURS = 5;

    /** A jumbo frame. Of a longer one, which only offloading makes, the page has this much. */
    static final int FRAME_BYTES = 9216;

    /** When the frames come to more than this, those that no finding rests on are cut. */
    static final int WHOLE_FRAMES_BYTES = 3_000_000;

    static final int CUT_FRAME_BYTES = 384;

    /** An amount that findings or connections divide among them. */
    record Share(int total, int least, int most) {
        int among(int takers) {
            return Math.max(least, Math.min(most, total / Math.max(1, takers)));
        }

        int mostTakers() {
            return total / least;
        }
    }

    private Limits() {}
}
