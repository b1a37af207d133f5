package io.roce4j.run.internal.control;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.function.UnaryOperator;

/** One question and one answer for each connection, as text. An answer starts with a mark that says whether it is a refusal. */
public final class ControlSocket {
    private static final String NAME = "control";
    private static final int LONGEST_QUESTION = 1 << 16;
    private static final String ANSWER = "+";
    private static final String REFUSAL = "-";

    private final ServerSocketChannel listener;

    /** Listens in {@code directory}. What {@code answer} throws as an {@link IllegalArgumentException} goes to the asker. */
    public ControlSocket(Path directory, UnaryOperator<String> answer) throws IOException {
        listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX)
                .bind(UnixDomainSocketAddress.of(directory.resolve(NAME)));
        startThread(() -> {
            try {
                while (true) {
                    SocketChannel asker = listener.accept();
                    startThread(() -> serve(asker, answer));
                }
            } catch (IOException closed) {
                // The run is over.
            }
        });
    }

    /** Asks the run that has {@code directory}, and throws its refusal as an {@link IllegalArgumentException}. */
    public static String ask(Path directory, String question) throws IOException {
        try (SocketChannel run = SocketChannel.open(UnixDomainSocketAddress.of(directory.resolve(NAME)))) {
            Channels.newOutputStream(run).write(question.getBytes(StandardCharsets.UTF_8));
            String answer =
                    new String(Channels.newInputStream(run.shutdownOutput()).readAllBytes(), StandardCharsets.UTF_8);
            if (answer.isEmpty()) {
                throw new IOException("it gave no answer");
            }
            if (answer.startsWith(REFUSAL)) {
                throw new IllegalArgumentException(answer.substring(1));
            }
            return answer.substring(1);
        }
    }

    public void close() throws IOException {
        listener.close();
    }

    private static void serve(SocketChannel asker, UnaryOperator<String> answer) {
        try (asker) {
            String question =
                    new String(Channels.newInputStream(asker).readNBytes(LONGEST_QUESTION), StandardCharsets.UTF_8);
            String text;
            try {
                text = ANSWER + answer.apply(question);
            } catch (IllegalArgumentException e) {
                text = REFUSAL + e.getMessage();
            }
            Channels.newOutputStream(asker).write(text.getBytes(StandardCharsets.UTF_8));
        } catch (IOException gone) {
            // Nobody is left to tell.
        }
    }

    private static void startThread(Runnable task) {
        Thread thread = new Thread(task, "roce4j control");
        thread.setDaemon(true);
        thread.start();
    }
}
