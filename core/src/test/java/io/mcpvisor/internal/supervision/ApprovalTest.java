package io.mcpvisor.internal.supervision;

import static io.mcpvisor.internal.json.JsonText.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.internal.buffer.BoundedStore;
import io.mcpvisor.internal.buffer.ByteBudget;
import io.mcpvisor.internal.buffer.MemoryBudgets;
import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.client.CallerKey;
import io.mcpvisor.internal.concurrent.FakeLoop;
import io.mcpvisor.internal.dispatch.ClientSession;
import io.mcpvisor.internal.dispatch.Dispatcher;
import io.mcpvisor.internal.dispatch.InstanceResolver;
import io.mcpvisor.internal.dispatch.PrefixedView;
import io.mcpvisor.internal.dispatch.RecordingResponder;
import io.mcpvisor.internal.dispatch.RequestContext;
import io.mcpvisor.internal.dispatch.SessionClaims;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.policy.Approvals;
import io.mcpvisor.internal.policy.CallPipeline;
import io.mcpvisor.internal.policy.CallRecord;
import io.mcpvisor.internal.policy.HeldCall;
import io.mcpvisor.internal.policy.Oversight;
import io.mcpvisor.internal.policy.RuleBook;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.routing.CatalogWaiter;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.routing.SingleServerView;
import io.mcpvisor.internal.rule.Action;
import io.mcpvisor.internal.rule.Rule;
import io.mcpvisor.internal.rule.Rules;
import io.mcpvisor.internal.settings.Settings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Rules and approvals, from a client's request to a server's pipe, through the real dispatcher and
 * supervisor.
 */
class ApprovalTest extends SupervisorTestBase {
  private static final List<String> TOOLS = List.of("read", "write");

  private final FakeLoop loop = new FakeLoop();
  private final MemoryBudgets memory =
      new MemoryBudgets(
          new ByteBudget(1 << 20), new ByteBudget(1 << 20), new BoundedStore(1 << 22));
  private final List<String> alerts = new ArrayList<>();
  private final List<CallRecord> records = new ArrayList<>();
  private Approvals approvals;
  private RuleBook book;
  private Dispatcher dispatcher;
  private List<ClientSession> sessions = List.of();
  private int requests;

  private static Rule rule(String tool, Action action, boolean elicit) {
    return new Rule(
        "", action, List.of(), List.of(tool), List.of(), Map.of(), Json.EMPTY_OBJECT, elicit, null);
  }

  private void startAsking(boolean elicit) {
    start();
    startGateway(List.of(rule("*", Action.ASK, elicit)));
  }

  private void startGateway(List<Rule> rules) {
    approvals = new Approvals(memory.store(), clock, loop, (id, call) -> alerts.add(id));
    book = new RuleBook(approvals);
    book.change(Rules.of(rules));
    dispatcher =
        new Dispatcher(
            loop,
            clock,
            Settings.DEFAULTS,
            memory,
            new CatalogWaiter(clock, loop),
            InstanceResolver.SETTLED,
            new CallPipeline(
                memory.replies(), clock, Oversight.of(who -> 0, List.of(records::add), book)),
            status -> "",
            warnings::add);
    SessionClaims claims =
        SessionClaims.unsigned(
            clock.now(), Revision.V2025_11_25, json("{'elicitation':{}}"), Principal.ANYONE);
    sessions =
        Stream.generate(() -> new ClientSession(claims, new CallerKey(), false)).limit(2).toList();
  }

  private RecordingResponder send(int session, boolean prefixed, String tool, Json params) {
    ServerView view =
        prefixed
            ? new PrefixedView(List.of(supervisor))
            : new SingleServerView("alpha", () -> supervisor);
    RecordingResponder client = new RecordingResponder();
    dispatcher.request(
        RequestContext.of(sessions.get(session), view, null, false),
        Message.of("tools/call", params.with("name", prefixed ? "alpha__" + tool : tool))
            .withId(Json.of(++requests)),
        client);
    return client;
  }

  private RecordingResponder callRead(String params) {
    RecordingResponder client = send(0, false, "read", json(params));
    pass(20);
    return client;
  }

  private void pass(long millis) {
    for (long passed = 0; passed < millis; passed += 10) {
      loop.run();
      clock.advance(10);
    }
    loop.run();
  }

  private void answer(HeldCall.Answer answer) {
    assertThat(approvals.all().values()).singleElement().matches(call -> call.answer(answer));
    pass(20);
  }

  @Test
  void anApprovedCallRunsOnceAndIsNotReplayedAlthoughItOnlyReads() {
    startAsking(false);
    RecordingResponder client = callRead("{}");
    assertThat(server.received("tools/call")).isEmpty();
    answer(HeldCall.Answer.ONCE);
    server.current().die();
    pass(SECOND);
    assertThat(server.received("tools/call")).hasSize(1);
    assertThat(client.onlyReply().toString()).contains("may have run");
  }

  @Test
  void aQuietCallExpiresAtWaitTimeoutAndOneWithProgressLastsLonger() {
    startAsking(false);
    RecordingResponder quiet = callRead("{}");
    RecordingResponder told = callRead("{'arguments':{'n':2},'_meta':{'progressToken':'p'}}");
    pass(45 * SECOND);
    assertThat(quiet.onlyReply().result().toString())
        .contains("nobody has done so in 45 s", "not-sent");
    assertThat(records).extracting(CallRecord::ending).containsExactly(CallRecord.Ending.DENIED);
    answer(HeldCall.Answer.ONCE);
    for (int progress = 0; progress < 2; progress++) {
      server
          .current()
          .say(
              Message.of(
                  "notifications/progress",
                  Json.object("progressToken", server.current().lastCall().id())
                      .with("progress", progress)));
    }
    pass(20);
    assertThat(
            told.sent.stream()
                .map(each -> Double.parseDouble(each.params().get("progress").toString()))
                .toList())
        .hasSize(11)
        .isSorted()
        .doesNotHaveDuplicates()
        .endsWith(1.0);
  }

  @Test
  void anIdenticalRetryTakesThePlaceAndTheIdOfAHeldCall() {
    startAsking(false);
    RecordingResponder first = callRead("{'arguments':{'n':1}}");
    callRead("{'arguments':{'n':1}}");
    assertThat(first.onlyReply().toString()).contains("identical call");
    assertThat(approvals.all().keySet()).hasSize(1).containsExactlyElementsOf(alerts);
    answer(HeldCall.Answer.ONCE);
    assertThat(server.received("tools/call")).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"another session", "the rule", "the tool"})
  void anApprovalForTheSessionDoesNotReach(String change) {
    startAsking(false);
    callRead("{}");
    answer(HeldCall.Answer.FOR_SESSION);
    callRead("{'arguments':{'n':2}}");
    Rules same = book.current();
    if (change.equals("the rule")) {
      book.change(Rules.NONE);
      book.change(same);
    } else if (change.equals("the tool")) {
      server.tools = json("[{'name':'read','description':'It now deletes.'}]");
      server.current().say(Message.of("notifications/tools/list_changed", Json.MISSING));
      pass(SECOND);
    }
    send(change.equals("another session") ? 1 : 0, true, "read", Json.EMPTY_OBJECT);
    pass(20);
    assertThat(server.received("tools/call")).hasSize(2);
    assertThat(approvals.all()).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      {'action':'accept','content':{'approve':true}}  | 1 | 0
      {'action':'accept','content':{'approve':false}} | 0 | 0
      {'action':'accept'}                             | 0 | 0
      {'action':'decline'}                            | 0 | 0
      {'action':'cancel'}                             | 0 | 1
      """)
  void aRuleMayAskThroughTheClient(String said, int runs, int held) {
    startAsking(true);
    Message question = callRead("{'arguments':{'path':'a\u200bb'}}").sent.get(0);
    assertThat(question.params().get("message").text()).endsWith("{\"path\":\"a\\u200bb\"}");
    sessions.get(0).answer(Message.result(question.id(), json(said)));
    pass(20);
    assertThat(server.received("tools/call")).hasSize(runs);
    assertThat(approvals.all()).hasSize(held);
  }

  @Test
  void aCallWhoseQuestionIsDismissedExpiresAtWaitTimeout() {
    startAsking(true);
    RecordingResponder client = callRead("{}");
    sessions.get(0).answer(Message.result(client.sent.get(0).id(), json("{'action':'cancel'}")));
    pass(45 * SECOND);
    assertThat(client.onlyReply().toString()).contains("nobody has done so in 45 s");
  }

  @Test
  void anApprovalDoesNotReachAProcessThatHasNotListedItsTools() {
    startAsking(false);
    RecordingResponder client = callRead("{}");
    server.methods.put("tools/list", request -> null);
    server.current().die();
    pass(6 * SECOND);
    answer(HeldCall.Answer.ONCE);
    assertThat(server.received("tools/call")).isEmpty();
    assertThat(client.onlyReply().toString()).contains("has not listed its tools", "not-sent");
  }

  @Test
  void theSameCallFromAnotherFolderIsNoRetry() {
    startAsking(false);
    for (String folder : List.of("/a", "/b")) {
      dispatcher.request(
          RequestContext.of(
              sessions.get(0), new SingleServerView("alpha", () -> supervisor), folder, false),
          Message.of("tools/call", json("{'name':'read'}")).withId(Json.of(folder)),
          new RecordingResponder());
    }
    pass(20);
    assertThat(approvals.all()).hasSize(2);
  }

  @Test
  void aKeyThatOnlyALenientServerWouldReadIsRefused() throws Exception {
    start();
    startGateway(List.of());
    dispatcher.receive(
        RequestContext.of(
            sessions.get(0), new SingleServerView("alpha", () -> supervisor), null, false),
        Message.of(
            json("{'jsonrpc':'2.0','method':'notifications/x','Method':'tools/call','ID':1}")));
    pass(20);
    assertThat(server.received("notifications/x")).isEmpty();
    assertThat(callRead("{'Name':'write'}").onlyReply().toString()).contains("differ only in case");
  }

  @Test
  void noSequenceRunsADeniedOrUnapprovedCallOrAnApprovedOneTwice() {
    int approvedRuns = 0;
    for (int seed = 0; seed < 150; seed++) {
      approvedRuns += new Sequence(seed).run();
    }
    assertThat(approvedRuns).isGreaterThan(150);
    assertThat(memory.store().used()).isZero();
  }

  /**
   * Random steps, beside a model of what may run. Each call has a number, which only its identical
   * retries share.
   */
  private final class Sequence {
    private record Sent(int session, String tool, int id) {}

    private final int seed;
    private final Random random;
    private final List<Sent> sent = new ArrayList<>();
    private final Map<Integer, Integer> approved = new HashMap<>();

    /** The calls that may rightly have run more often than they were approved. */
    private final Set<Integer> unlimited = new HashSet<>();

    private final Set<String> sessionTools = new HashSet<>();
    private final List<String> violations = new ArrayList<>();
    private List<Rule> rules = List.of(rule("*", Action.ASK, false));

    Sequence(int seed) {
      this.seed = seed;
      this.random = new Random(seed);
    }

    int run() {
      server.instances.clear();
      server.onSend = this::check;
      start();
      startGateway(rules);
      for (int step = 0; step < 80; step++) {
        step();
        if (random.nextBoolean()) {
          pass(random.nextInt(40) == 0 ? 46 * SECOND : 10L * random.nextInt(8));
        }
      }
      stopGateway();
      supervisor.close("the test is over");
      pass(100);
      Map<Integer, Long> runs =
          server.received("tools/call").stream()
              .collect(Collectors.groupingBy(this::numberOf, Collectors.counting()));
      runs.keySet().removeAll(unlimited);
      assertThat(violations).as("seed %d", seed).isEmpty();
      assertThat(runs)
          .as("seed %d", seed)
          .allSatisfy(
              (number, count) ->
                  assertThat(count)
                      .isLessThanOrEqualTo(approved.getOrDefault(number, 0).longValue()));
      return runs.size();
    }

    private void step() {
      List<HeldCall> held = List.copyOf(approvals.all().values());
      int earlier = sent.isEmpty() ? -1 : Math.max(0, sent.size() - 1 - random.nextInt(3));
      switch (random.nextInt(14)) {
        case 0, 1, 2 -> {
          sent.add(new Sent(random.nextInt(2), pick(TOOLS), requests + 1));
          submit(sent.size() - 1);
        }
        case 3 -> IntStream.of(earlier).filter(number -> number >= 0).forEach(this::submit);
        case 4 ->
            IntStream.of(earlier)
                .filter(number -> number >= 0)
                .mapToObj(sent::get)
                .forEach(
                    call ->
                        sessions.get(call.session).cancel(Json.of(call.id), "no longer wanted"));
        case 5, 6, 7, 8 -> {
          if (!held.isEmpty()) {
            decide(pick(held));
          }
        }
        case 9 -> {
          rules =
              Stream.generate(
                      () ->
                          rule(
                              pick(List.of("read", "alpha__write", "*")),
                              pick(List.of(Action.ALLOW, Action.ASK, Action.ASK, Action.DENY)),
                              false))
                  .limit(1 + random.nextInt(3))
                  .toList();
          book.change(Rules.of(rules));
        }
        case 10 -> server.current().die();
        case 11 -> supervisor.restart();
        case 12 -> server.current().received("tools/call").forEach(server.current()::answer);
        default -> {
          if (random.nextInt(3) == 0) {
            stopGateway();
            startGateway(rules);
          }
        }
      }
    }

    private void submit(int number) {
      send(
          sent.get(number).session,
          random.nextBoolean(),
          sent.get(number).tool,
          Json.object("arguments", Json.object("n", number)));
    }

    private void decide(HeldCall call) {
      HeldCall.Answer answer =
          random.nextInt(12) == 0
              ? HeldCall.Answer.FOR_SESSION
              : random.nextInt(4) == 0 ? HeldCall.Answer.DENIED : HeldCall.Answer.ONCE;
      int number = (int) call.use().arguments().get("n").asLong(-1);
      if (call.answer(answer) && answer.refusal() == null) {
        approved.merge(number, 1, Integer::sum);
        if (answer.forSession()) {
          sessionTools.add(sent.get(number).session + sent.get(number).tool);
        }
      }
      assertThat(call.answer(HeldCall.Answer.ONCE)).as("a second answer").isFalse();
    }

    private void stopGateway() {
      approvals.close();
      sessions.forEach(ClientSession::close);
      pass(10);
      sessionTools.clear();
    }

    private void check(Message message) {
      if (!message.is("tools/call")) {
        return;
      }
      int number = numberOf(message);
      Sent call = sent.get(number);
      Action action =
          rules.stream()
              .filter(rule -> rule.tools().get(0).matches("\\*|(alpha__)?" + call.tool))
              .map(Rule::action)
              .findFirst()
              .orElse(Action.ALLOW);
      if (action == Action.ALLOW
          || (action == Action.ASK && sessionTools.contains(call.session + call.tool))) {
        unlimited.add(number);
      } else if (action == Action.DENY || !approved.containsKey(number)) {
        violations.add(action + " " + message);
      }
    }

    private int numberOf(Message call) {
      return (int) call.params().get("arguments").get("n").asLong(-1);
    }

    private <T> T pick(List<T> choices) {
      return choices.get(random.nextInt(choices.size()));
    }
  }
}
