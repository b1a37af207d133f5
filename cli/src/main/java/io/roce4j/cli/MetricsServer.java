package io.roce4j.cli;

import io.netty.util.NetUtil;
import io.prometheus.metrics.exporter.httpserver.HTTPServer;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import io.roce4j.analyzer.AnalyzerOptions;
import java.io.IOException;
import java.net.InetSocketAddress;

/** Serves the {@link Metrics} of an analysis to Prometheus. */
final class MetricsServer implements AutoCloseable {
    private final HTTPServer server;
    private final String url;

    MetricsServer(InetSocketAddress address, AnalyzerOptions options) throws IOException {
        Metrics metrics = new Metrics();
        PrometheusRegistry registry = new PrometheusRegistry();
        registry.register(metrics);
        try {
            server = HTTPServer.builder()
                    .inetAddress(address.getAddress())
                    .port(address.getPort())
                    .registry(registry)
                    .buildAndStart();
        } catch (IOException e) {
            throw new IOException(
                    "cannot serve metrics on " + NetUtil.toSocketAddressString(address) + ": " + e.getMessage(), e);
        }
        url = "http://" + NetUtil.toSocketAddressString(NetUtil.toAddressString(address.getAddress()), server.getPort())
                + "/metrics";
        options.watch(metrics);
    }

    String url() {
        return url;
    }

    @Override
    public void close() {
        server.close();
    }
}
