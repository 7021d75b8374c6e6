package io.mcpvisor.internal.dispatch;

import static io.mcpvisor.internal.json.JsonText.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.buffer.BoundedStore;
import io.mcpvisor.internal.buffer.ByteBudget;
import io.mcpvisor.internal.buffer.MemoryBudgets;
import io.mcpvisor.internal.call.FakeUpstream;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.call.Status;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.client.CallerKey;
import io.mcpvisor.internal.concurrent.FakeClock;
import io.mcpvisor.internal.concurrent.FakeLoop;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.policy.CallPipeline;
import io.mcpvisor.internal.policy.CallRecord;
import io.mcpvisor.internal.policy.Oversight;
import io.mcpvisor.internal.policy.RuleBook;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.RequestMeta;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.routing.CatalogWaiter;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.transport.FailureCause;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;

/** One client and a dispatcher in front of two fake servers, "shop" and "bank". */
abstract class DispatchTestBase {
  static final Json OK = json("{'content':[{'type':'text','text':'done'}]}");
  static final Json ID = Json.of("client-1");
  static final String BUY = "{'name':'shop__buy'}";

  final FakeClock clock = new FakeClock();
  final FakeLoop loop = new FakeLoop();
  final MemoryBudgets memory =
      new MemoryBudgets(
          new ByteBudget(1 << 20), new ByteBudget(1 << 20), new BoundedStore(1 << 20));
  final CatalogWaiter catalogWaiter = new CatalogWaiter(clock, loop);
  final FakeUpstream shop = new FakeUpstream("shop", "buy");
  final FakeUpstream bank = new FakeUpstream("bank", "pay");
  final List<String> warnings = new ArrayList<>();
  final List<CallRecord> records = new ArrayList<>();

  /** What the client got on the stream that {@link #openStream} opens. */
  final List<Message> pushed = new ArrayList<>();

  // A test may change these before its first request.
  ServerView view = new PrefixedView(List.of(shop, bank));
  Revision revision = Revision.LATEST_STATEFUL;
  Json capabilities = json("{'elicitation':{'form':{},'url':{}}}");
  Principal principal = Principal.ANYONE;
  Settings settings = Settings.DEFAULTS;
  InstanceResolver instances = InstanceResolver.SETTLED;
  int rateLimit;

  private Dispatcher dispatcher;
  CallerKey callerKey = new CallerKey();
  private ClientSession session;

  Dispatcher dispatcher() {
    if (dispatcher == null) {
      CallPipeline pipeline =
          new CallPipeline(
              memory.replies(),
              clock,
              Oversight.of(who -> rateLimit, List.of(records::add), new RuleBook(null)));
      dispatcher =
          new Dispatcher(
              loop,
              clock,
              settings,
              memory,
              catalogWaiter,
              instances,
              pipeline,
              status -> "Hint for " + status.name() + ".",
              warnings::add);
    }
    return dispatcher;
  }

  ClientSession session() {
    if (session == null) {
      SessionClaims claims = SessionClaims.unsigned(clock.now(), revision, capabilities, principal);
      session = new ClientSession(claims, callerKey, false);
    }
    return session;
  }

  RequestContext context() {
    Message meta = RequestMeta.add(Message.of("any", Json.MISSING), revision, capabilities, null);
    return revision.isStateless()
        ? StatelessRequests.senderOf(meta, session(), view, null)
        : RequestContext.of(session(), view, null, false);
  }

  RecordingResponder request(String method, String params) {
    return request(method, json(params));
  }

  RecordingResponder request(String method, Json params) {
    RecordingResponder client = new RecordingResponder();
    dispatcher().request(context(), Message.of(method, params).withId(ID), client);
    loop.run();
    return client;
  }

  /** Sends a notification or a reply of the client's. */
  void receive(Message message) {
    dispatcher().receive(context(), message);
    loop.run();
  }

  void answer(FakeUpstream server, Json result) {
    server.lastCall().answer(result, 0);
    loop.run();
  }

  void end(FakeUpstream server, Outcome outcome) {
    server.lastCall().listener.ended(outcome);
    loop.run();
  }

  void refuse(FakeUpstream server, int code) {
    end(server, new Outcome.Answered(Message.error(Json.of(9), code, "no")));
  }

  Outcome.Failed death(FakeUpstream server) {
    FailureCause cause = new FailureCause("it exited with code 7", 7, null, "private stderr");
    return new Outcome.Failed(Outcome.Reason.DIED, true, cause, server.status, clock.now());
  }

  /** Puts a server in a state in which its lists are unknown, and returns its earlier catalog. */
  Catalog forgetCatalog(FakeUpstream server, ServerState state) {
    Catalog known = server.catalog;
    server.catalog = Catalog.UNKNOWN;
    server.status =
        new Status(
            server.name(), state, clock.now(), null, 0, null, state == ServerState.STARTING, null);
    return known;
  }

  void becomeReady(FakeUpstream server, Catalog catalog) {
    server.catalog = catalog;
    server.status =
        new Status(server.name(), ServerState.READY, clock.now(), 1L, 0, null, false, null);
    catalogWaiter.recheck();
    loop.run();
  }

  void advance(long millis) {
    for (long passed = 0; passed < millis; passed += 100) {
      clock.advance(100);
      loop.run();
    }
  }

  void openStream() {
    session()
        .attach(
            new NotificationStream() {
              @Override
              public void push(Message message) {
                pushed.add(message);
              }

              @Override
              public void close() {}
            });
  }

  List<String> endings() {
    return records.stream().map(record -> record.ending().toString()).toList();
  }

  static List<String> texts(Message reply) {
    return reply.result().get("content").items().stream()
        .map(block -> block.get("text").text())
        .toList();
  }

  @AfterEach
  void noMemoryStaysCharged() {
    loop.run();
    assertThat(memory.replies().used()).isZero();
    clock.advance(Duration.ofDays(1).toMillis());
    assertThat(memory.store().used()).isZero();
  }
}
