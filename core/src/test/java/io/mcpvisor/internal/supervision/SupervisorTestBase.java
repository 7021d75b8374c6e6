package io.mcpvisor.internal.supervision;

import static io.mcpvisor.internal.json.JsonText.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.buffer.ByteBudget;
import io.mcpvisor.internal.call.CallHandle;
import io.mcpvisor.internal.call.CallListener;
import io.mcpvisor.internal.call.CallRequest;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.catalog.Pins;
import io.mcpvisor.internal.client.Caller;
import io.mcpvisor.internal.client.CallerKey;
import io.mcpvisor.internal.concurrent.FakeClock;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.policy.CallPipeline;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.transport.Transport;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;

/** A supervisor in front of a {@link FakeServer}, with all that it reports written down. */
abstract class SupervisorTestBase implements SupervisorListener {
  static final long SECOND = 1000;
  static final long MINUTE = 60 * SECOND;

  final FakeClock clock = new FakeClock();
  final FakeServer server = new FakeServer(clock);
  final List<StateTransition> transitions = new ArrayList<>();
  final List<Set<ListKind>> catalogChanges = new ArrayList<>();
  final List<String> warnings = new ArrayList<>();
  final List<String> printed = new ArrayList<>();
  final Caller alice = caller();
  final Caller bob = caller();
  Settings settings = Settings.DEFAULTS;
  Endpoint endpoint = new Endpoint.Command("fake", List.of(), Map.of(), null);
  Transport.Launcher launcher = server;
  Catalog saved = Catalog.UNKNOWN;
  Pins pins = Pins.NONE;
  StartQueue starts = StartQueue.unlimited();
  Supervisor supervisor;
  private final CallPipeline pipeline = new CallPipeline(new ByteBudget(64 << 20), clock);
  private int callsMade;

  /** Records the events of one call. */
  static final class RecordedCall implements CallListener {
    final List<Outcome> outcomes = new ArrayList<>();
    final List<Message> notifications = new ArrayList<>();
    final List<CompletableFuture<Message>> questions = new ArrayList<>();
    Message request;
    CallHandle call;

    @Override
    public void notified(Message notification) {
      notifications.add(notification);
    }

    @Override
    public void asked(Message question, CompletableFuture<Message> answer) {
      questions.add(answer);
    }

    @Override
    public void ended(Outcome outcome) {
      outcomes.add(outcome);
    }

    Outcome.Failed failure() {
      assertThat(outcomes).singleElement().isInstanceOf(Outcome.Failed.class);
      return (Outcome.Failed) outcomes.get(0);
    }

    Outcome.Answered answer() {
      assertThat(outcomes).singleElement().isInstanceOf(Outcome.Answered.class);
      return (Outcome.Answered) outcomes.get(0);
    }
  }

  static Caller caller() {
    return new Caller(
        new Object(), new CallerKey(), json("{'sampling':{},'elicitation':{}}"), "debug", false);
  }

  <T> void set(Setting<T> setting, T value) {
    settings = settings.with(setting, value);
  }

  void create() {
    supervisor =
        new Supervisor(
            new ServerDefinition("alpha", endpoint, settings),
            saved,
            pins,
            launcher,
            starts,
            clock,
            new Random(1),
            this);
  }

  void start() {
    create();
    supervisor.start();
    settle();
  }

  /** Long enough for a process to go and the next to be ready. */
  void settle() {
    clock.advance(50);
  }

  RecordedCall call(String tool) {
    return call(alice, tool);
  }

  RecordedCall call(Caller caller, String tool) {
    RecordedCall recorded = new RecordedCall();
    Json params =
        Json.object("name", tool)
            .with("arguments", Json.object("n", ++callsMade))
            .with("_meta", Json.object("progressToken", "mine"));
    recorded.request = Message.of("tools/call", params).withId(Json.of(1));
    recorded.call =
        pipeline.call(
            new CallRequest(Principal.ANYONE, caller, recorded.request, null, Runnable::run),
            CallPipeline.routerTo(supervisor),
            recorded);
    clock.advance(0);
    return recorded;
  }

  Outcome.Answered callAndAnswer(Caller caller) {
    RecordedCall recorded = call(caller, "write");
    settle();
    server.current().answer(server.current().lastCall());
    return recorded.answer();
  }

  ServerState state() {
    return supervisor.status().state();
  }

  List<String> path() {
    return transitions.stream().map(change -> change.from() + ">" + change.to()).toList();
  }

  @AfterEach
  void noBugWasCaught() {
    assertThat(warnings).noneMatch(warning -> warning.contains("internal error"));
  }

  @Override
  public void changed(StateTransition transition) {
    transitions.add(transition);
  }

  @Override
  public void catalogChanged(Supervisor changed, Set<ListKind> lists) {
    if (!lists.isEmpty()) {
      catalogChanges.add(lists);
    }
  }

  @Override
  public void printed(String name, String line) {
    printed.add(line);
  }

  @Override
  public void warned(String name, String warning) {
    warnings.add(warning);
  }
}
