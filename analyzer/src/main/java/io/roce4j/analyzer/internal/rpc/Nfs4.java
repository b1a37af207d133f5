package io.roce4j.analyzer.internal.rpc;

import java.util.StringJoiner;

/** Walks the operations of an NFS 4 COMPOUND, as far as their shapes are known. */
final class Nfs4 {
    private static final int COMPOUND = 1;

    private final Xdr in;
    private boolean dataApart;
    private long offset = -1;
    private long count = -1;

    private Nfs4(Xdr in, boolean dataApart) {
        this.in = in;
        this.dataApart = dataApart;
    }

    static RpcCall.Request readCall(Xdr in, long procedure, boolean dataApart) {
        if (procedure != COMPOUND) {
            return RpcCall.Request.of(procedure == 0 ? "NULL" : "procedure " + procedure);
        }
        Nfs4 walk = new Nfs4(in, dataApart);
        in.skipOpaque(); // The tag.
        in.word(RpcField.MINOR_VERSION);
        Nfs4Operation main = null;
        StringJoiner names = new StringJoiner(" ");
        long left = in.word(RpcField.OPERATIONS);
        for (; left > 0 && in.isSound(); left--) {
            Nfs4Operation operation = Nfs4Operation.of(in.word(RpcField.OPERATION));
            if (operation == null) {
                break;
            }
            main = main == null || operation.rank() > main.rank() ? operation : main;
            names.add(operation.name());
            walk.pass(operation.arguments);
        }
        if (left > 0) {
            names.add("and " + left + " more");
        }
        String kind = main == null || (left > 0 && main.rank() < 3) ? "COMPOUND" : main.name();
        return new RpcCall.Request(kind, names.toString(), walk.count < 0 ? -1 : walk.offset, Math.max(0, walk.count));
    }

    static RpcReply readReply(Xdr in, RpcCall call, boolean dataApart) {
        Nfs4 walk = new Nfs4(in, dataApart);
        long status = in.word(RpcField.STATUS_4);
        in.skipOpaque();
        for (long left = in.word(RpcField.OPERATIONS); left > 0 && in.isSound(); left--) {
            Nfs4Operation operation = Nfs4Operation.of(in.word(RpcField.OPERATION));
            if (in.word(RpcField.STATUS_4) != 0 || operation == null) {
                break;
            }
            walk.pass(operation.results);
        }
        return status != 0 ? NfsStatus.reply(call, status) : new RpcReply("", false, walk.count);
    }

    private void pass(String shape) {
        for (int i = 0; i < shape.length(); i++) {
            switch (shape.charAt(i)) {
                case 'w' -> in.skip(4);
                case 'h' -> in.skip(8);
                case 's' -> in.skip(16); // A state, session or device id.
                case 'c' -> in.skip(20); // How a directory changed.
                case 'o' -> in.skipOpaque();
                case 'b' -> in.skip(4 * in.word()); // A bitmap, or another array of words.
                case 'd' -> passData(in.word());
                case '@' -> noteOffset(in.hyper(RpcField.OFFSET_4));
                case '#' -> noteCount(in.word(RpcField.COUNT_4));
                case 'R' -> passData(noteCount(in.word(RpcField.READ_LENGTH)));
                case 'W' -> passData(noteCount(in.word(RpcField.WRITE_LENGTH)));
                case 'T' -> passFileType();
                case 'H' -> passHowToOpen();
                case 'C' -> passCase("o", "w", "so", "o", "", "s", ""); // The claim of an OPEN.
                case 'D' -> passDelegation();
                default -> in.giveUp();
            }
        }
    }

    /** Passes over a union, given the shapes of its cases from 0 on. */
    private void passCase(String... shapes) {
        long chosen = in.word();
        pass(chosen < shapes.length ? shapes[(int) chosen] : "?");
    }

    /** The length of data that goes in a chunk stays in the message. */
    private void passData(long length) {
        in.skip(dataApart ? 0 : length);
        dataApart = false;
    }

    private void passFileType() {
        passCase("", "", "", "ww", "ww", "d", "", "");
    }

    private void passHowToOpen() {
        if (in.word() != 0) {
            passCase("bo", "bo", "h", "hbo");
        }
    }

    /** For none, reading, writing, and none with a reason, of which two have a flag. */
    private void passDelegation() {
        passCase("", "swwwwo", "swwhwwwo", in.peek(1) == 1 || in.peek(1) == 2 ? "ww" : "w");
    }

    private void noteOffset(long value) {
        offset = offset == -1 ? value : offset;
    }

    private long noteCount(long value) {
        count = in.isSound() ? Math.max(0, count) + value : count;
        return value;
    }
}
