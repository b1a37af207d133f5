package io.roce4j.tools.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.roce4j.transport.SimulatedNetwork;
import java.io.StringReader;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AgentTest {
    private final SimulatedNetwork network = SimulatedNetwork.create(1);
    private final List<String> reasons = new ArrayList<>();
    private final Agent agent = new Agent(network.openDevice(), reasons::add);

    private String serve(String input) throws Exception {
        StringWriter out = new StringWriter();
        agent.serve(new StringReader(input), out);
        return out.toString();
    }

    /** The replies are rxe's, from the samples lost-ack and write-out-of-bounds. */
    @Test
    void answersAsVerbsShellDoes() throws Exception {
        Agent b = new Agent(network.openDevice(), reasons::add);
        agent.execute("mr");
        String key = b.execute("mr").split(" ")[1];
        String first = agent.execute("qp").substring("ok qpn=".length());
        String second = b.execute("qp").substring("ok qpn=".length());
        assertThat(agent.execute("connect peer=10.0.0.2 sq_psn=0x10 dqpn=" + second))
                .isEqualTo("ok");
        assertThat(b.execute("connect peer=10.0.0.1 rq_psn=020 dqpn=" + first)).isEqualTo("ok");
        agent.execute("fill len=1048576 seed=50");
        agent.execute("post op=write len=2000 " + key);
        agent.execute("post op=faa len=8 value=1 id=1 " + key);
        agent.execute("post op=write len=3000 va=0x10ffff9c id=2 " + key);
        assertThat(agent.execute("poll count=3")).isEqualTo("ok wc=0:0:1:2000:0,1:0:4:8:0,2:10:0:0:0");
        assertThat(b.execute("dump len=8")).isEqualTo("ok hex=3333343536373839");
        assertThat(b.execute("query")).isEqualTo("ok state=6");
        assertThat(b.execute("events")).isEqualTo("ok events=3,");
        assertThat(agent.execute("poll")).isEqualTo("ok wc=");
    }

    @Test
    void takesTheNumbersThatAPeerHasWiredIn() throws Exception {
        Agent device = new Agent(network.openDevice(), reasons::add);
        assertThat(agent.execute("qp qpn=0x11")).isEqualTo("ok qpn=17");
        assertThat(agent.execute("mr off=4096 len=64 rkey=0xdeadbeef va=0xffff000000000000"))
                .isEqualTo("ok rkey=3735928559 va=18446462598732840960");
        agent.execute("connect peer=10.0.0.2 dqpn=2 rq_psn=100 sq_psn=200");
        device.execute("qp qpn=2");
        device.execute("mr rkey=0 va=0");
        device.execute("connect peer=10.0.0.1 dqpn=0x11 rq_psn=200 sq_psn=100");

        device.execute("fill len=4 seed=1");
        device.execute("post op=write len=4 rkey=0xdeadbeef va=0xffff000000000002");
        assertThat(device.execute("poll")).isEqualTo("ok wc=0:0:1:4:0");
        assertThat(agent.execute("dump off=4096 len=6")).isEqualTo("ok hex=000001020304");
        agent.execute("post op=write off=4099 len=2 rkey=0 va=16");
        assertThat(agent.execute("poll")).isEqualTo("ok wc=0:0:1:2:0");
        assertThat(device.execute("dump off=16 len=2")).isEqualTo("ok hex=0203");

        assertThat(agent.execute("qp qp=1 qpn=0x11")).isEqualTo("error errno=16");
        assertThat(agent.execute("mr mr=1 rkey=0xdeadbe00")).isEqualTo("error errno=16");
    }

    @Test
    void takesTextAsEditorsSaveIt() throws Exception {
        assertThat(serve("\uFEFFfill  len=2\tseed=1 \r\n\r\n  dump len=2\rquit\ndump"))
                .isEqualTo("ok\nok hex=0102\n");
        assertThat(serve("dump len=1")).isEqualTo("ok hex=01\n");
        assertThatIOException()
                .isThrownBy(() -> serve("dump\n" + "x".repeat(5000)))
                .withMessageContaining("line 2");
    }

    @ParameterizedTest
    @CsvSource({
        "dump off=16777215 len=2, len must be from 0 to 1",
        "fill len=12x, not a number",
        "fill len=0x10000000000000000, more than 64 bits",
        "dump len, key=value",
        "connect peer=10.0.0.2 psn=5, connect has no key 'psn'",
        "fill qp=0, it takes off len seed",
        "events =1, it takes none",
        "qp qpn=1, queue pair number",
        "mr rkey=0x100000000, 32 bits",
        "dereg mr=3, no mr 3",
        "post op=fly, no op=fly",
        "post op=send, RESET",
        "connect peer=localhost, IP address",
        "recv count=99999999, count must be"
    })
    void aBadCommandGetsAnErrorAndAReason(String command, String reason) throws Exception {
        agent.execute("qp");
        assertThat(agent.execute(command)).isEqualTo("error errno=22");
        assertThat(reasons).singleElement().asString().contains(reason);
    }
}
