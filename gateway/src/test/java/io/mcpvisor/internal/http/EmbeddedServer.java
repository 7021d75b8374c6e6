package io.mcpvisor.internal.http;

import io.mcpvisor.internal.buffer.BoundedStore;
import io.mcpvisor.internal.buffer.ByteBudget;
import io.mcpvisor.internal.buffer.MemoryBudgets;
import io.mcpvisor.internal.concurrent.FakeClock;
import io.mcpvisor.internal.os.DescriptorBudget;
import io.mcpvisor.internal.settings.Settings;
import io.netty.channel.ChannelHandler;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/** The gateway's HTTP pipeline with no socket and a fake clock. The test answers each exchange. */
public final class EmbeddedServer implements ExchangeHandler, AutoCloseable {
  static final int BUDGET = 16 << 20;

  /** The exchanges whose requests have arrived in full. */
  public final List<Exchange> served = new ArrayList<>();

  /** The check of a request's headers. */
  public Predicate<Exchange> admission = exchange -> true;

  public final FakeClock clock = new FakeClock();
  final ByteBudget requests = new ByteBudget(BUDGET);
  final ByteBudget replies = new ByteBudget(BUDGET);

  final List<String> refusals = new ArrayList<>();
  int descriptorLimit = 1 << 20;

  private final DescriptorBudget descriptors =
      new DescriptorBudget(
          new DescriptorBudget.Counter() {
            @Override
            public int limit() {
              return descriptorLimit;
            }

            @Override
            public int open() {
              return 0;
            }
          },
          clock::millis);

  private final List<EmbeddedClient> clients = new ArrayList<>();
  private ChannelHandler pipeline;

  public EmbeddedServer() {
    setLimits(Settings.DEFAULTS);
  }

  /** Sets the limits for connections that are opened from now on. */
  void setLimits(Settings limits) {
    MemoryBudgets memory = new MemoryBudgets(requests, replies, new BoundedStore(0));
    ConnectionLimiter connections = new ConnectionLimiter(limits, descriptors, refusals::add);
    pipeline = HttpServer.pipeline(null, clock, limits, memory, connections, this);
  }

  public EmbeddedClient connect() {
    EmbeddedClient client = new EmbeddedClient(pipeline);
    clients.add(client);
    return client;
  }

  public Exchange lastExchange() {
    return served.get(served.size() - 1);
  }

  @Override
  public CompletableFuture<Boolean> admits(Exchange exchange) {
    return CompletableFuture.completedFuture(admission.test(exchange));
  }

  @Override
  public void serve(Exchange exchange) {
    served.add(exchange);
  }

  @Override
  public void close() {
    clients.forEach(EmbeddedClient::disconnect);
  }
}
