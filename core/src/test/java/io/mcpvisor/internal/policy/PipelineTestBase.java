package io.mcpvisor.internal.policy;

import static io.mcpvisor.internal.json.JsonText.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.internal.buffer.ByteBudget;
import io.mcpvisor.internal.call.CallHandle;
import io.mcpvisor.internal.call.CallInterceptor;
import io.mcpvisor.internal.call.CallListener;
import io.mcpvisor.internal.call.CallRequest;
import io.mcpvisor.internal.call.FakeUpstream;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.client.Caller;
import io.mcpvisor.internal.client.CallerKey;
import io.mcpvisor.internal.concurrent.FakeClock;
import io.mcpvisor.internal.concurrent.FakeLoop;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Message;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The whole pipeline in front of one fake server. */
abstract class PipelineTestBase {
  static final Json OK = json("{'content':[]}");

  final FakeClock clock = new FakeClock();
  final FakeLoop loop = new FakeLoop();
  final ByteBudget budget = new ByteBudget(1 << 20);
  final FakeUpstream server = new FakeUpstream("shop", "buy");
  final List<CallRecord> records = new ArrayList<>();
  final Caller alice = caller(new CallerKey());
  int rateLimit;
  final RuleBook rules = new RuleBook(null);
  final CallPipeline pipeline =
      new CallPipeline(
          budget, clock, Oversight.of(principal -> rateLimit, List.of(records::add), rules));

  /** Keeps the events that leave the pipeline for one call. */
  static final class RecordedCall implements CallListener {
    final List<String> events = new ArrayList<>();
    final List<Outcome> outcomes = new ArrayList<>();
    CallHandle handle;

    @Override
    public void notified(Message notification) {
      events.add(notification.method());
    }

    @Override
    public void asked(Message request, CompletableFuture<Message> answer) {
      events.add(request.method());
    }

    @Override
    public void ended(Outcome outcome) {
      events.add("ended");
      outcomes.add(outcome);
    }

    <T extends Outcome> T outcome(Class<T> type) {
      assertThat(outcomes).singleElement().isInstanceOf(type);
      return type.cast(outcomes.get(0));
    }
  }

  static Caller caller(CallerKey key) {
    return new Caller(new Object(), key, Json.EMPTY_OBJECT, null, false);
  }

  static Message toolCall(String tool) {
    return Message.of("tools/call", Json.object("name", tool).with("arguments", json("{'n':1}")));
  }

  CallRequest request(Caller caller, Message message) {
    return new CallRequest(Principal.ANYONE, caller, message, null, loop);
  }

  RecordedCall call(String tool) {
    return call(request(alice, toolCall(tool)), CallPipeline.routerTo(server));
  }

  RecordedCall call(CallRequest request, CallInterceptor router) {
    RecordedCall call = new RecordedCall();
    call.handle = pipeline.call(request, router, call);
    return call;
  }

  /** Ends the server's last call, and lets the outcome travel back. */
  void end(Outcome outcome) {
    server.lastCall().listener.ended(outcome);
    loop.run();
  }

  List<String> endings() {
    return records.stream().map(record -> record.ending().toString()).toList();
  }
}
