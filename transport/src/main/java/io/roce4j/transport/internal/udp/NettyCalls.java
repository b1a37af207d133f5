package io.roce4j.transport.internal.udp;

import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollEventArray;
import io.netty.channel.epoll.LinuxSocket;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.net.InetSocketAddress;

/**
 * The system calls of Netty's epoll transport that it offers only through its channels. A channel belongs to one event
 * loop thread and allocates for every datagram, whereas here whichever thread polls makes the call itself.
 */
final class NettyCalls {
    private static final String MESSAGE_CLASS = "io.netty.channel.epoll.NativeDatagramPacketArray$NativeDatagramPacket";

    private static final Class<?> MESSAGE;
    private static final MethodHandle NEW_MESSAGE;
    private static final MethodHandle INIT_MESSAGE;
    private static final MethodHandle SEND;
    private static final MethodHandle RECEIVE;
    private static final MethodHandle NEW_EVENTS;
    private static final MethodHandle FREE_EVENTS;
    private static final VarHandle VECTOR;
    private static final VarHandle COUNT;
    private static final VarHandle SEGMENT_SIZE;
    private static final VarHandle SENDER;
    private static final VarHandle SENDER_PORT;

    static {
        try {
            MESSAGE = Class.forName(MESSAGE_CLASS, true, Epoll.class.getClassLoader());
            MethodHandles.Lookup in = MethodHandles.privateLookupIn(MESSAGE, MethodHandles.lookup());
            NEW_MESSAGE =
                    erase(in.findConstructor(MESSAGE, MethodType.methodType(void.class, MESSAGE.getEnclosingClass())));
            INIT_MESSAGE = erase(in.findVirtual(
                    MESSAGE,
                    "init",
                    MethodType.methodType(void.class, long.class, int.class, int.class, InetSocketAddress.class)));
            SEND = erase(in.findVirtual(
                    LinuxSocket.class,
                    "sendmmsg",
                    MethodType.methodType(int.class, MESSAGE.arrayType(), int.class, int.class)));
            RECEIVE = erase(in.findVirtual(LinuxSocket.class, "recvmsg", MethodType.methodType(int.class, MESSAGE)));
            NEW_EVENTS = in.findConstructor(EpollEventArray.class, MethodType.methodType(void.class, int.class));
            FREE_EVENTS = in.findVirtual(EpollEventArray.class, "free", MethodType.methodType(void.class));
            VECTOR = in.findVarHandle(MESSAGE, "memoryAddress", long.class);
            COUNT = in.findVarHandle(MESSAGE, "count", int.class);
            SEGMENT_SIZE = in.findVarHandle(MESSAGE, "segmentSize", int.class);
            SENDER = in.findVarHandle(MESSAGE, "senderAddr", byte[].class);
            SENDER_PORT = in.findVarHandle(MESSAGE, "senderPort", int.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("the UDP link needs the epoll transport of Netty 4.2", e);
        }
    }

    private NettyCalls() {}

    /** Returns {@code count} of Netty's stand-ins for a {@code struct msghdr}. */
    static Object[] newMessages(int count) {
        Object[] messages = (Object[]) java.lang.reflect.Array.newInstance(MESSAGE, count);
        try {
            for (int i = 0; i < count; i++) {
                messages[i] = (Object) NEW_MESSAGE.invokeExact((Object) null);
            }
        } catch (Throwable e) {
            throw unexpected(e);
        }
        return messages;
    }

    /** Points {@code message} at one {@code struct iovec}. A segment size above 0 has the kernel split it. */
    static void prepareSend(Object message, long vector, int segmentSize, InetSocketAddress target) {
        try {
            INIT_MESSAGE.invokeExact(message, vector, 1, segmentSize, (Object) target);
        } catch (Throwable e) {
            throw unexpected(e);
        }
    }

    /** Returns how many messages were sent: 0 if the socket is full. It throws if the first one is refused. */
    static int send(LinuxSocket socket, Object[] messages, int first, int count) throws IOException {
        try {
            return (int) SEND.invokeExact((Object) socket, (Object) messages, first, count);
        } catch (IOException e) {
            throw e;
        } catch (Throwable e) {
            throw unexpected(e);
        }
    }

    /** Receives into one {@code struct iovec}, and returns the length: 0 if nothing, or nothing usable, is there. */
    static int receive(LinuxSocket socket, Object message, long vector) {
        VECTOR.set(message, vector);
        COUNT.set(message, 1);
        try {
            return (int) RECEIVE.invokeExact((Object) socket, message);
        } catch (IOException reportOfAnEarlierDatagram) {
            return 0;
        } catch (Throwable e) {
            throw unexpected(e);
        }
    }

    /** Returns the size of the packets that the kernel joined into the datagram, or 0. */
    static int segmentSize(Object message) {
        return (int) SEGMENT_SIZE.get(message);
    }

    /** Returns the array whose first 4 or 16 bytes each receive sets to the sender's address. */
    static byte[] sender(Object message) {
        return (byte[]) SENDER.get(message);
    }

    static int senderPort(Object message) {
        return (int) SENDER_PORT.get(message);
    }

    static EpollEventArray newEvents(int length) {
        try {
            return (EpollEventArray) NEW_EVENTS.invokeExact(length);
        } catch (Throwable e) {
            throw unexpected(e);
        }
    }

    static void free(EpollEventArray events) {
        try {
            FREE_EVENTS.invokeExact(events);
        } catch (Throwable e) {
            throw unexpected(e);
        }
    }

    private static MethodHandle erase(MethodHandle handle) {
        return handle.asType(handle.type().erase());
    }

    private static IllegalStateException unexpected(Throwable cause) {
        return new IllegalStateException("a call into Netty's epoll transport failed", cause);
    }
}
