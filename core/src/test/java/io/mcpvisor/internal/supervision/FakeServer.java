package io.mcpvisor.internal.supervision;

import static io.mcpvisor.internal.json.JsonText.json;

import io.mcpvisor.internal.concurrent.FakeClock;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Content;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.transport.FailureCause;
import io.mcpvisor.internal.transport.Transport;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;

/** A server that lives on a fake clock. It answers all but tool calls, which a test answers. */
final class FakeServer implements Transport.Launcher {
  static final FailureCause CRASH =
      new FailureCause("it exited with code 7", 7, null, "Error: boom");

  final List<Instance> instances = new ArrayList<>();

  /** How each method is answered. No entry is -32601; a null result is silence. */
  final Map<String, Function<Message, Json>> methods = new HashMap<>();

  Json capabilities = json("{'tools':{'listChanged':true}}");
  Json tools = json("[{'name':'write'},{'name':'read','annotations':{'readOnlyHint':true}}]");
  boolean broken;
  boolean readsInput;
  FailureCause crash = CRASH;
  Transport.ProbeAdvice advice = Transport.ProbeAdvice.SEND;
  long startMillis = 10;
  long lingerMillis = 5;
  Consumer<Instance> onLaunch = instance -> {};
  Consumer<Message> onSend = message -> {};

  private final FakeClock clock;

  FakeServer(FakeClock clock) {
    this.clock = clock;
    methods.put(
        "initialize",
        request -> Json.object("protocolVersion", "2025-06-18").with("capabilities", capabilities));
    methods.put("ping", request -> Json.EMPTY_OBJECT);
    methods.put("tools/list", request -> Json.object("tools", tools));
    methods.put("tools/call", request -> null);
  }

  @Override
  public Transport launch(ServerDefinition server, Transport.Listener events) {
    Instance instance = new Instance(events);
    onLaunch.accept(instance);
    instances.add(instance);
    clock.schedule(broken ? 1 : startMillis, broken ? instance::die : instance::open);
    return instance;
  }

  Instance current() {
    return instances.get(instances.size() - 1);
  }

  List<Message> received(String method) {
    return instances.stream().flatMap(instance -> instance.received(method).stream()).toList();
  }

  final class Instance implements Transport {
    String forgottenOutput;

    final Transport.Listener events;
    final long launchedAt = clock.millis();
    final List<Message> received = new ArrayList<>();
    final List<Message> unread = new ArrayList<>();
    int sent;
    boolean frozen;
    boolean closed;
    boolean gone;
    Boolean stoppedGently;
    Long printedAt;
    private boolean open;

    Instance(Transport.Listener events) {
      this.events = events;
    }

    @Override
    public Delivery send(Message message) {
      sent++;
      onSend.accept(message);
      unread.add(message);
      clock.schedule(0, this::read);
      return () -> {
        unread.remove(message);
        return !received.contains(message);
      };
    }

    @Override
    public void stop(boolean gently) {
      stoppedGently = gently;
      frozen = true;
      clock.schedule(1, () -> end(FailureCause.of("it was stopped")));
    }

    @Override
    public void forgetOutputAbout(String text) {
      forgottenOutput = text;
    }

    @Override
    public FailureCause explain(String summary) {
      return FailureCause.of(summary);
    }

    @Override
    public boolean hasReadInput() {
      return readsInput;
    }

    @Override
    public long millisSinceOutput() {
      return printedAt == null ? Long.MAX_VALUE : clock.millis() - printedAt;
    }

    @Override
    public CompletableFuture<ProbeAdvice> adviseProbe(long callMillis) {
      return CompletableFuture.completedFuture(advice);
    }

    List<Message> received(String method) {
      return received.stream().filter(message -> message.is(method)).toList();
    }

    Message lastCall() {
      List<Message> calls = received("tools/call");
      return calls.get(calls.size() - 1);
    }

    void say(Message message) {
      events.received(message, UNRELATED);
    }

    void answer(Message call) {
      say(
          Message.result(
              call.id(),
              Json.object("content", List.of()).with("echo", call.params().get("arguments"))));
    }

    void fail(Message call, String text) {
      say(
          Message.result(
              call.id(),
              Json.object("isError", true)
                  .with("content", List.of(Content.text(text)))
                  .with("echo", call.params().get("arguments"))));
    }

    void die() {
      end(crash);
    }

    void thaw() {
      frozen = false;
      read();
    }

    private void open() {
      if (!closed) {
        open = true;
        events.opened(100L + instances.indexOf(this));
        read();
      }
    }

    private void read() {
      while (open && !frozen && !closed && !unread.isEmpty()) {
        Message message = unread.remove(0);
        received.add(message);
        Function<Message, Json> method = methods.get(message.method());
        Json result = message.isRequest() && method != null ? method.apply(message) : null;
        if (result != null) {
          say(Message.result(message.id(), result));
        } else if (message.isRequest() && method == null) {
          say(Message.error(message.id(), ErrorCode.METHOD_NOT_FOUND, "Method not found"));
        }
      }
    }

    private void end(FailureCause cause) {
      if (!closed) {
        closed = true;
        events.closed(cause);
        clock.schedule(
            lingerMillis,
            () -> {
              gone = true;
              events.gone();
            });
      }
    }
  }
}
