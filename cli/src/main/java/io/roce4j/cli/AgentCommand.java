package io.roce4j.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.roce4j.tools.agent.Agent;
import io.roce4j.transport.DeviceOptions;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
        name = "agent",
        description = {
            "Run a verbs endpoint driven by text, like the lab's verbs-shell.",
            "It reads a command a line and answers 'ok ...' or 'error errno=N', with the reason on stderr."
        },
        footer = """

                Arguments are key=value, with numbers as in C. qp, pd, mr, mw and srq name objects by numbers
                below 256 (default 0). off is an offset into one buffer of 16 MiB at 0x10000000. States, statuses,
                opcodes and events have libibverbs' numbers. A line has up to 4096 characters, a count is at most
                2^20, and a peer is an address, not a name.

                  qp       type=rc|uc|ud pd srq cqe                     gives qpn; one CQ serves both queues
                  mr       pd off len access (default: all, lwrab)      gives rkey va
                  rereg    mr, and pd or access                         gives rkey, if it is new
                  mw       pd type=1|2                                  gives rkey
                  srq      pd
                  connect  peer dqpn rq_psn sq_psn tclass rts mtu=1024 timeout=17 retry=7 rnr_retry=7
                           rnr_timer=12 rd_atomic=16 dest_rd_atomic=16 access=wra qkey=0x11111111
                  recv     id off len count mr lkey
                  post     op=send|send_imm|send_inv|write|write_imm|read|cas|faa|bind|local_inv
                           id off len count va rkey imm inv value swap signaled fence solicited mw access
                           and on UD: peer dqpn qkey
                  bind1    mw mr off len access id                      gives rkey
                  poll     count ms                                     gives wc=id:status:opcode:length:imm,...
                  modify   state
                  query                                                 gives state
                  fill     off len seed                                 writes (seed + i) mod 251
                  dump     off len                                      gives hex
                  events                                                gives events=type,...
                  dereg mr, demw mw, desrq srq, destroy qp, quit

                access has the letters l (local write), w, r, a (remote write, read, atomic), b (bind) and
                z (zero-based).

                verbs-shell also takes gid for connect, and ignores keys that it does not know. Only roce agent
                has qp qpn=N and mr rkey=N va=N, for a peer with numbers wired in; the rights g, p (global and
                persistent FLUSH) and o (relaxed ordering); mw type=2a; rereg off len; and op=atomic_write|flush.
                """)
final class AgentCommand implements Callable<Integer> {
    @Spec
    private CommandSpec spec;

    @Mixin
    private DeviceArguments device;

    @Override
    public Integer call() throws Exception {
        PrintWriter err = spec.commandLine().getErr();
        OrderlyStop stop = new OrderlyStop();
        return stop.run(() -> {
            Agent agent =
                    new Agent(stop.own(device.open(new DeviceOptions())), reason -> err.println("roce: " + reason));
            agent.serve(
                    new BufferedReader(new InputStreamReader(System.in, UTF_8)),
                    spec.commandLine().getOut());
            return ExitStatus.DONE;
        });
    }
}
