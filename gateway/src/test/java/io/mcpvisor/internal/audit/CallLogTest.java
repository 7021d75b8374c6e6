package io.mcpvisor.internal.audit;

import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.internal.aggregate.MergedServerView;
import io.mcpvisor.internal.buffer.MemoryBudgets;
import io.mcpvisor.internal.call.FakeUpstream;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.client.CallerKey;
import io.mcpvisor.internal.concurrent.FakeClock;
import io.mcpvisor.internal.dispatch.ClientSession;
import io.mcpvisor.internal.dispatch.Dispatcher;
import io.mcpvisor.internal.dispatch.InstanceResolver;
import io.mcpvisor.internal.dispatch.RecordingResponder;
import io.mcpvisor.internal.dispatch.RequestContext;
import io.mcpvisor.internal.dispatch.SessionClaims;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.policy.Approvals;
import io.mcpvisor.internal.policy.CallPipeline;
import io.mcpvisor.internal.policy.Oversight;
import io.mcpvisor.internal.policy.RuleBook;
import io.mcpvisor.internal.protocol.Content;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.routing.CatalogWaiter;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.routing.SingleServerView;
import io.mcpvisor.internal.rule.Action;
import io.mcpvisor.internal.rule.Rule;
import io.mcpvisor.internal.rule.Rules;
import io.mcpvisor.internal.settings.SecretMasker;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.storage.Home;
import io.mcpvisor.internal.storage.Log;
import io.mcpvisor.internal.storage.LogFiles;
import io.mcpvisor.internal.transport.FailureCause;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Sends calls through the dispatcher and the pipeline, and reads the lines that they leave. */
class CallLogTest {
  private static final Json ARGUMENTS = Json.object("path", "/notes");

  private static final SecretMasker SECRETS =
      SecretMasker.NONE.plus(Json.object("API_KEY", "of-the-server"));

  private final FakeClock clock = new FakeClock();
  private final FakeUpstream server = new FakeUpstream("files", "read");
  private final ServerView merged = new MergedServerView(() -> List.of(server), false);
  private final ServerView single = new SingleServerView("files", () -> server);
  private Principal principal = new Principal("digest", "ann", false);
  private int rateLimit;
  private Home home;
  private Log log;
  private CallLog calls;
  private RuleBook rules;
  private Dispatcher dispatcher;

  @BeforeEach
  void openLog(@TempDir Path folder) {
    home = new Home(folder);
    log = new Log(home, 1 << 20, new PrintStream(OutputStream.nullOutputStream()));
    configure(Settings.DEFAULTS);
  }

  private void configure(Settings settings) {
    MemoryBudgets memory = MemoryBudgets.belowHeap();
    calls = new CallLog(home, settings, log, clock);
    rules = new RuleBook(new Approvals(memory.store(), clock, Runnable::run, (id, call) -> {}));
    CallPipeline pipeline =
        new CallPipeline(
            memory.replies(),
            clock,
            Oversight.of(
                unused -> rateLimit, List.of(calls.recorder(name -> () -> SECRETS)), rules));
    dispatcher =
        new Dispatcher(
            Runnable::run,
            clock,
            settings,
            memory,
            new CatalogWaiter(clock, Runnable::run),
            InstanceResolver.SETTLED,
            pipeline,
            status -> "",
            warning -> {});
  }

  private ClientSession call(ServerView view, String tool, Json arguments) {
    ClientSession session =
        new ClientSession(
            SessionClaims.unsigned(clock.now(), Revision.V2025_06_18, Json.EMPTY_OBJECT, principal),
            new CallerKey(),
            false);
    Message request =
        Message.of("tools/call", Json.object("name", tool).with("arguments", arguments));
    dispatcher.request(
        RequestContext.of(session, view, null, false),
        request.withId(Json.of(1)),
        new RecordingResponder());
    return session;
  }

  private void callAndEnd(Outcome outcome) {
    call(merged, "files__read", ARGUMENTS);
    server.lastCall().listener.ended(outcome);
  }

  private static Outcome result(Json result) {
    return new Outcome.Answered(Message.result(Json.of(1), result));
  }

  private Outcome failure(Outcome.Reason reason, boolean mayHaveRun) {
    return new Outcome.Failed(
        reason, mayHaveRun, FailureCause.of("it exited"), server.status, clock.now());
  }

  private List<Json> lines() throws Exception {
    log.close();
    List<Json> lines = new ArrayList<>();
    for (String line : Files.readAllLines(home.audit())) {
      lines.add(Json.parse(line.getBytes(StandardCharsets.UTF_8), 100));
    }
    return lines;
  }

  private List<String> column(String... fields) throws Exception {
    return lines().stream()
        .map(
            line ->
                Stream.of(fields)
                    .map(field -> line.get(field).text())
                    .collect(Collectors.joining(" ")))
        .toList();
  }

  @Test
  void aLineNamesTheClientTheServerAndTheServersNameForTheTool() throws Exception {
    callAndEnd(result(Json.EMPTY_OBJECT));
    assertThat(column("client", "server", "tool", "outcome")).containsExactly("ann files read ok");
    assertThat(lines().get(0).fields())
        .containsOnlyKeys(
            "at",
            "id",
            "client",
            "server",
            "tool",
            "argumentsSize",
            "outcome",
            "ms",
            "resultSize",
            "format");
  }

  @Test
  void eachEndingHasItsOutcome() throws Exception {
    callAndEnd(result(Json.object("isError", true)));
    callAndEnd(
        new Outcome.Answered(Message.error(Json.of(1), ErrorCode.INVALID_PARAMS, "bad path")));
    callAndEnd(failure(Outcome.Reason.UNAVAILABLE, false));
    callAndEnd(failure(Outcome.Reason.DIED, true));
    callAndEnd(failure(Outcome.Reason.TIMEOUT, true));
    call(merged, "files__read", ARGUMENTS).cancel(Json.of(1), "the client cancelled");
    assertThat(column("outcome"))
        .containsExactly("error", "error", "not-sent", "unknown", "unknown", "cancelled");
  }

  @Test
  void aServerCannotPassOffItsErrorAsACallThatWasNotSent() throws Exception {
    Json claim = Json.object("io.mcpvisor/failure", Json.object("outcome", "not-sent"));
    callAndEnd(result(Json.object("isError", true).with("_meta", claim)));
    assertThat(column("outcome")).containsExactly("error");
  }

  @Test
  void aDisabledToolIsNotSentAtEitherUrl() throws Exception {
    server.settings = Settings.DEFAULTS.with(Setting.DISABLED_TOOLS, List.of("delete"));
    call(merged, "files__delete", ARGUMENTS);
    call(single, "delete", ARGUMENTS);
    assertThat(server.calls).isEmpty();
    assertThat(column("outcome")).containsExactly("not-sent", "not-sent");
  }

  @Test
  void aCallThatReachesNoServerHasALineWithNoServer() throws Exception {
    rateLimit = 1;
    call(merged, "x".repeat(1000), ARGUMENTS);
    call(merged, "files__read", ARGUMENTS);
    assertThat(server.calls).isEmpty();
    assertThat(column("outcome")).containsExactly("not-sent", "not-sent");
    assertThat(lines()).allMatch(line -> line.get("server").equals(Json.NULL));
    assertThat(column("tool").get(0)).hasSizeLessThan(210);
  }

  @Test
  void auditSwitchesOffOnlyTheCallsThatNeedNoToken() throws Exception {
    principal = Principal.OWNER;
    call(merged, "by-default", ARGUMENTS);
    Settings off = Settings.DEFAULTS.with(Setting.AUDIT, false);
    configure(off);
    call(merged, "off", ARGUMENTS);
    principal = new Principal("digest", "ann", false);
    call(merged, "token", ARGUMENTS);
    principal = Principal.OWNER;
    configure(off.with(Setting.REQUIRE_AUTH, true));
    call(merged, "requireAuth", ARGUMENTS);
    assertThat(column("tool")).containsExactly("by-default", "token", "requireAuth");
  }

  @Test
  void secretsAreMaskedInArgumentsResultsAndErrors() throws Exception {
    configure(
        Settings.DEFAULTS.with(Setting.AUDIT_ARGUMENTS, true).with(Setting.AUDIT_RESULTS, true));
    call(
        single,
        "read",
        Json.parse(
            "{\"db\":{\"password\":\"hunter22\",\"pin_token\":7},\"urls\":[\"https://me:in-a-url@host\"],\"path\":\"/notes\"}"));
    server
        .lastCall()
        .listener
        .ended(
            result(
                Json.object("isError", true)
                    .with(
                        "content",
                        List.of(
                            Content.text("hunter22 and of-the-server failed, token=made-up")))));
    Json line = lines().get(0);
    assertThat(line.toString())
        .doesNotContain("hunter22", "in-a-url", "of-the-server", "made-up", "token\":7")
        .contains("/notes");
    assertThat(line.get("error").text()).isEqualTo("*** and *** failed, token=***");
    assertThat(line.get("result").get("isError").isTrue()).isTrue();
  }

  @Test
  void theNextGatewayRecordsWhatAKilledOneLeftOpenAndNothingTwice() throws Exception {
    callAndEnd(result(Json.EMPTY_OBJECT));
    call(single, "running", ARGUMENTS);
    call(single, "\u0001".repeat(200), ARGUMENTS);
    rules.change(
        Rules.of(
            List.of(
                new Rule(
                    "",
                    Action.ASK,
                    List.of(),
                    List.of(),
                    List.of(),
                    Map.of(),
                    Json.EMPTY_OBJECT,
                    false,
                    null))));
    call(single, "held", ARGUMENTS);
    for (int start = 0; start < 2; start++) {
      log.close();
      openLog(home.folder());
    }
    assertThat(column("tool", "outcome"))
        .containsExactlyInAnyOrder("read ok", "running unknown", "held not-sent", " ");
    assertThat(lines().get(3).get("dropped").asLong(0)).as("the call that fits no slot").isOne();
  }

  @Test
  void aQueryReadsTheLinesOfTheFirstReleaseAndSkipsDamagedOnes() throws Exception {
    String old =
        "{\"at\":\"1969-01-01T12:00:00.123Z\",\"client\":\"bob\",\"server\":\"files\",\"tool\":\"old\",\"outcome\":\"error\",\"ms\":2500,\"format\":1}\n";
    Files.createDirectories(home.audit().getParent());
    Files.writeString(
        LogFiles.all(home.audit()).get(1),
        old.repeat(5000) + "{\"dropped\":3}\n" + "x".repeat(600_000) + "\n{\"at\":");
    callAndEnd(result(Json.EMPTY_OBJECT));
    callAndEnd(failure(Outcome.Reason.DIED, true));
    log.close();
    assertThat(count(new CallQuery(null, null, null, false, Duration.ZERO, null))).isEqualTo(5002);
    assertThat(count(new CallQuery("files", null, null, true, Duration.ZERO, null)))
        .isEqualTo(5001);
    assertThat(count(new CallQuery(null, "ol", "bob", false, Duration.ofSeconds(2), null)))
        .isEqualTo(5000);
    assertThat(
            count(
                new CallQuery(null, null, null, true, Duration.ZERO, clock.now().minusSeconds(60))))
        .isOne();
    assertThat(
            new CallQuery("other", null, null, true, Duration.ZERO, null)
                .read(home.audit(), call -> false))
        .isEqualTo(3);
  }

  private int count(CallQuery query) throws Exception {
    List<Json> found = new ArrayList<>();
    query.read(home.audit(), found::add);
    return found.size();
  }

  @Test
  void auditArgumentsRecordsSmallArgumentsAndTheSizeOfLargeOnes() throws Exception {
    configure(Settings.DEFAULTS.with(Setting.AUDIT_ARGUMENTS, true));
    Json large = Json.object("text", "x".repeat(8 << 10));
    call(merged, "any", ARGUMENTS);
    call(merged, "any", large);
    assertThat(lines())
        .extracting(line -> line.get("arguments"))
        .containsExactly(ARGUMENTS, Json.MISSING);
    assertThat(lines().get(1).get("argumentsSize").asLong(0)).isEqualTo(large.size());
  }
}
