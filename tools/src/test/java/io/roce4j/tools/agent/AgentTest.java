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
