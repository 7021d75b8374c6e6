package io.mcpvisor.internal.supervision;

import static io.mcpvisor.internal.json.JsonText.json;
import static io.mcpvisor.internal.json.JsonText.message;
import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.buffer.BoundedStore;
import io.mcpvisor.internal.buffer.ByteBudget;
import io.mcpvisor.internal.buffer.MemoryBudgets;
import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.client.CallerKey;
import io.mcpvisor.internal.concurrent.FakeLoop;
import io.mcpvisor.internal.dispatch.ClientSession;
import io.mcpvisor.internal.dispatch.Dispatcher;
import io.mcpvisor.internal.dispatch.InstanceResolver;
import io.mcpvisor.internal.dispatch.NotificationStream;
import io.mcpvisor.internal.dispatch.RecordingResponder;
import io.mcpvisor.internal.dispatch.RequestContext;
import io.mcpvisor.internal.dispatch.SessionClaims;
import io.mcpvisor.internal.dispatch.StatelessRequests;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.policy.CallPipeline;
import io.mcpvisor.internal.protocol.Content;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.RequestMeta;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.protocol.Task;
import io.mcpvisor.internal.routing.CatalogWaiter;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.routing.SingleServerView;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tasks from a client to a server and back, through the real dispatcher and supervisor. */
class TaskTest extends SupervisorTestBase {
  private static final String DONE = "{'content':[{'type':'text','text':'done'}]}";
  private static final String QUESTION =
      "'method':'elicitation/create','params':{'message':'Sure?'";

  private final FakeLoop loop = new FakeLoop();
  private final BoundedStore store = new BoundedStore(1 << 20);
  private final List<Message> pushed = new ArrayList<>();
  private Dispatcher dispatcher;
  private ClientSession session;
  private boolean newClient;
  private boolean newServer;
  private boolean declaresTasks = true;
  private int requests;

  // The task at the server.
  private String status = "working";
  private String createdAt = "then";
  private String inlined = "";
  private long ttl = 600_000;

  @Retention(RetentionPolicy.RUNTIME)
  @ParameterizedTest(name = "new client {0}, new server {1}")
  @CsvSource({"false,false", "false,true", "true,false", "true,true"})
  @interface EachPairing {}

  private void pair(boolean isNewClient, boolean isNewServer) {
    newClient = isNewClient;
    newServer = isNewServer;
    server.tools =
        json(
            "[{'name':'job','annotations':{'readOnlyHint':true}"
                + (newServer ? "" : ",'execution':{'taskSupport':'required'}")
                + "}]");
    server.capabilities =
        json("{'tools':{'listChanged':true},'tasks':{'requests':{'tools':{'call':{}}}}}");
    server.methods.put("tasks/get", request -> stateAtServer());
    server.methods.put(
        "tasks/cancel",
        request -> {
          status = "cancelled";
          return newServer ? Json.EMPTY_OBJECT : stateAtServer();
        });
    if (newServer) {
      server.methods.remove("initialize");
      server.methods.put(
          "server/discover",
          request ->
              Json.object("supportedVersions", List.of("2026-07-28"))
                  .with("capabilities", Task.withExtension(json("{'tools':{}}"), true)));
      server.methods.put("tools/call", request -> stateAtServer().with("resultType", "task"));
      server.methods.put("tasks/update", request -> Json.EMPTY_OBJECT);
    } else {
      server.methods.put("tools/call", request -> Json.object("task", stateAtServer()));
      server.methods.put("tasks/result", request -> status.equals("completed") ? json(DONE) : null);
    }
    start();
    MemoryBudgets memory =
        new MemoryBudgets(new ByteBudget(1 << 20), new ByteBudget(1 << 20), store);
    dispatcher =
        new Dispatcher(
            loop,
            clock,
            Settings.DEFAULTS,
            memory,
            new CatalogWaiter(clock, loop),
            InstanceResolver.SETTLED,
            new CallPipeline(memory.replies(), clock),
            status -> "",
            warnings::add);
    session = newSession();
    session.attach(
        new NotificationStream() {
          @Override
          public void push(Message message) {
            pushed.add(message);
          }

          @Override
          public void close() {}
        });

    supervisor.noteClient(newClient);
    pass(200);
  }

  private ClientSession newSession() {
    return new ClientSession(
        SessionClaims.unsigned(
            clock.now(), Revision.V2025_11_25, json("{'elicitation':{}}"), Principal.ANYONE),
        new CallerKey(),
        false);
  }

  private Json stateAtServer() {
    return json(
        "{'taskId':'t1','status':'"
            + status
            + "','createdAt':'"
            + createdAt
            + "','"
            + (newServer ? "ttlMs" : "ttl")
            + "':"
            + ttl
            + (newServer ? inlined : "")
            + "}");
  }

  private void complete() {
    status = "completed";
    inlined = ",'result':" + DONE;
  }

  private void pass(long millis) {
    for (long passed = 0; passed < millis; passed += 10) {
      loop.run();
      clock.advance(10);
    }
    loop.run();
  }

  private RequestContext contextOf(Message request) {
    ServerView view = new SingleServerView("alpha", () -> supervisor);
    return newClient
        ? StatelessRequests.senderOf(request, session, view, null)
        : RequestContext.of(session, view, null, false);
  }

  private RecordingResponder request(String method, String params) {
    Message request = Message.of(method, json(params)).withId(Json.of(++requests));
    if (newClient) {
      request =
          RequestMeta.add(
              request,
              Revision.LATEST,
              Task.withExtension(json("{'elicitation':{}}"), declaresTasks),
              null);
    }
    RecordingResponder client = new RecordingResponder();
    dispatcher.request(contextOf(request), request, client);
    pass(100);
    return client;
  }

  private String createTask() {
    Json result =
        request(
                "tools/call",
                newClient
                    ? "{'name':'job'}"
                    : "{'name':'job','task':{},'_meta':{'progressToken':'p'}}")
            .onlyReply()
            .result();
    return (newClient ? result : result.get("task")).get("taskId").text();
  }

  private Message ask(String method) {
    return request(method, "{'taskId':'t1'}").onlyReply();
  }

  private String statusSeen() {
    return ask("tasks/get").result().get("status").text();
  }

  private Json resultSeen() {
    return newClient ? ask("tasks/get").result().get("result") : ask("tasks/result").result();
  }

  @EachPairing
  void aTaskIsCreatedPolledAndFetchedInTheClientsForm(boolean isNewClient, boolean isNewServer) {
    pair(isNewClient, isNewServer);
    assertThat(createTask()).isEqualTo("t1");
    assertThat(ask("tasks/get").result().get(newClient ? "ttlMs" : "ttl").asLong(0)).isEqualTo(ttl);
    assertThat(statusSeen()).isEqualTo("working");
    complete();
    assertThat(statusSeen()).isEqualTo("completed");
    assertThat(Content.toText(resultSeen())).isEqualTo("done");
    assertThat(resultSeen().get("_meta").has(Task.RELATED)).isEqualTo(!newClient);
    Message sent = server.current().lastCall();
    assertThat(sent.params().has("task")).isEqualTo(!newServer);
    assertThat(Task.isExtensionIn(sent.meta().get(RequestMeta.CAPABILITIES))).isEqualTo(newServer);
  }

  @EachPairing
  void aTaskWhoseProcessDiesFailsAndIsNotRepeatedEvenIfReadOnly(
      boolean isNewClient, boolean isNewServer) {
    pair(isNewClient, isNewServer);
    createTask();
    server.current().die();
    pass(SECOND);
    assertThat(statusSeen()).isEqualTo("failed");
    assertThat(ask("tasks/get").result().get("statusMessage").text())
        .contains("code 7", "may have run");
    assertThat(server.received("tools/call")).hasSize(1);
    // The new process uses the same id again.
    assertThat(createTask()).startsWith("t1-");
    assertThat(statusSeen()).isEqualTo("failed");
  }

  @EachPairing
  void aRunningTaskIsWorkAndItsResultOutlivesTheProcess(boolean isNewClient, boolean isNewServer) {
    set(Setting.IDLE_TIMEOUT, Duration.ofSeconds(10));
    set(Setting.CALL_TIMEOUT, Duration.ofSeconds(5));
    pair(isNewClient, isNewServer);
    createTask();
    pass(MINUTE);
    assertThat(supervisor.status().state()).isEqualTo(ServerState.READY);
    complete();
    pass(30 * SECOND);
    assertThat(supervisor.status().state()).isEqualTo(ServerState.IDLE);
    assertThat(Content.toText(resultSeen())).isEqualTo("done");
  }

  @EachPairing
  void onlyItsOwnerCanSeeOrCancelATask(boolean isNewClient, boolean isNewServer) {
    pair(isNewClient, isNewServer);
    createTask();
    ClientSession owner = session;
    session = newSession();
    assertThat(List.of(ask("tasks/get"), ask("tasks/cancel")))
        .allMatch(reply -> reply.errorCode() == ErrorCode.INVALID_PARAMS);
    session = owner;
    session.cancel(Json.of(requests - 2), "notifications/cancelled is not for tasks");
    assertThat(statusSeen()).isEqualTo("working");
    assertThat(ask("tasks/cancel").isError()).isFalse();
    assertThat(statusSeen()).isEqualTo("cancelled");
    assertThat(ask("tasks/cancel").isError()).isEqualTo(!newClient);
    assertThat(server.received("tasks/cancel")).hasSize(1);
  }

  @EachPairing
  void aQuestionReachesTheOwnerAndItsAnswerTheServer(boolean isNewClient, boolean isNewServer) {
    pair(isNewClient, isNewServer);
    createTask();
    status = "input_required";
    inlined = ",'inputRequests':{'sure':{" + QUESTION + "}}}";
    if (!newServer) {
      server
          .current()
          .say(
              message("'id':5," + QUESTION + ",'_meta':{'" + Task.RELATED + "':{'taskId':'t1'}}}"));
    }
    assertThat(statusSeen()).isEqualTo("input_required");
    if (newClient) {
      String key =
          ask("tasks/get").result().get("inputRequests").fields().keySet().iterator().next();
      request(
          "tasks/update", "{'taskId':'t1','inputResponses':{'" + key + "':{'action':'accept'}}}");
    } else {
      assertThat(pushed).filteredOn(Message::isRequest).hasSize(1);
      pushed.stream()
          .filter(Message::isRequest)
          .forEach(
              question ->
                  session.answer(Message.result(question.id(), json("{'action':'accept'}"))));
    }
    pass(5 * SECOND);
    assertThat(server.received(newServer ? "tasks/update" : ""))
        .singleElement()
        .asString()
        .contains("accept");
  }

  @EachPairing
  void aTaskIsForgottenAfterItsTtl(boolean isNewClient, boolean isNewServer) {
    ttl = 5000;
    pair(isNewClient, isNewServer);
    createTask();
    complete();
    assertThat(statusSeen()).isEqualTo("completed");
    pass(ttl);
    assertThat(ask("tasks/get").errorCode()).isEqualTo(ErrorCode.INVALID_PARAMS);
    assertThat(store.used()).isZero();
  }

  @EachPairing
  void aHungServerDoesNotHoldUpAPollAndFailsItsTaskInTheEnd(
      boolean isNewClient, boolean isNewServer) {
    pair(isNewClient, isNewServer);
    createTask();
    server.current().frozen = true;
    RecordingResponder poll = request("tasks/get", "{'taskId':'t1'}");
    pass(2 * SECOND);
    assertThat(poll.onlyReply().result().get("status").text()).isEqualTo("working");
    pass(3 * MINUTE);
    assertThat(ask("tasks/get").result().get("statusMessage").text())
        .contains("stopped answering", "may have run");
  }

  @ParameterizedTest
  @CsvSource({"then, completed", "later, failed"})
  void aRemoteTaskGoesOnAfterAReconnectionUnlessItsIdNamesAnother(String created, String end) {
    endpoint = new Endpoint.Remote(URI.create("http://localhost/mcp"), Map.of(), false, null);
    pair(true, true);
    createTask();
    server.current().die();
    createdAt = created;
    complete();
    pass(SECOND);
    assertThat(statusSeen()).isEqualTo(end);
    assertThat(server.received("tools/call")).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({"false, 1", "true, 0"})
  void theEndOfASessionCancelsOnlyALocalTask(boolean isRemote, int cancels) {
    endpoint =
        isRemote
            ? new Endpoint.Remote(URI.create("http://localhost/mcp"), Map.of(), false, null)
            : endpoint;
    pair(false, false);
    createTask();
    session.close();
    pass(100);
    assertThat(server.received("tasks/cancel")).hasSize(cancels);
  }

  @Test
  void anOldClientGetsProgressAndStatusAfterTheReply() {
    pair(false, false);
    createTask();
    server
        .current()
        .say(
            Message.of(
                "notifications/progress",
                Json.object("progressToken", server.current().lastCall().id())
                    .with("progress", 1)));
    complete();
    server.current().say(Message.of(Task.OLD_NOTIFICATION, stateAtServer()));
    pass(100);
    assertThat(pushed)
        .extracting(Message::params)
        .satisfiesExactly(
            progress -> assertThat(progress.get("progressToken").text()).isEqualTo("p"),
            last -> assertThat(last.get("status").text()).isEqualTo("completed"));
  }

  @Test
  void aNewClientCanListenToItsTask() {
    pair(true, false);
    createTask();
    RecordingResponder stream =
        request("subscriptions/listen", "{'notifications':{'taskIds':['t1','other']}}");
    complete();
    server.current().answer(server.current().received("tasks/result").get(0));
    pass(SECOND);
    assertThat(stream.sent.get(0).params().get("notifications"))
        .isEqualTo(json("{'taskIds':['t1']}"));
    assertThat(stream.sent.get(1).params().get("result").isObject()).isTrue();
  }

  @Test
  void aNewClientWithoutTheExtensionIsToldThatItNeedsIt() {
    declaresTasks = false;
    pair(true, false);
    assertThat(List.of(request("tools/call", "{'name':'job'}").onlyReply(), ask("tasks/get")))
        .allMatch(Task::requiresExtension);
    assertThat(server.received("tools/call")).isEmpty();
  }

  @Test
  void anOldClientGetsWhatItAskedForWhateverANewServerDecides() {
    pair(false, true);
    assertThat(
            Task.isSupportedBy(
                request("tools/list", "{}").onlyReply().result().get("tools").items().get(0)))
        .isTrue();
    server.methods.put("tools/call", request -> json(DONE));
    String id = createTask();
    assertThat(
            Content.toText(request("tasks/result", "{'taskId':'" + id + "'}").onlyReply().result()))
        .isEqualTo("done");

    server.methods.put("tools/call", request -> null);
    RecordingResponder plain = request("tools/call", "{'name':'job'}");
    server.methods.put("tools/call", request -> stateAtServer().with("resultType", "task"));
    server.current().say(Task.extensionRequired("").withId(server.current().lastCall().id()));
    pass(100);
    complete();
    pass(2 * SECOND);
    assertThat(Content.toText(plain.onlyReply().result())).isEqualTo("done");
  }

  @Test
  void drainingWaitsUntilTheClientHasFetchedTheResult() {
    pair(false, false);
    createTask();
    CompletableFuture<Void> drained = new CompletableFuture<>();
    dispatcher.drain(drained);
    complete();
    assertThat(statusSeen()).isEqualTo("completed");
    assertThat(drained).isNotDone();
    resultSeen();
    assertThat(drained).isDone();
  }

  @Test
  void recyclingWaitsForARunningTask() {
    set(Setting.MAX_MEMORY, 1L << 20);
    pair(false, false);
    createTask();
    server.current().events.onMemorySample(2L << 20);
    pass(MINUTE);
    assertThat(server.instances).hasSize(1);
    complete();
    pass(5 * SECOND);
    assertThat(server.instances).hasSize(2);
    assertThat(Content.toText(resultSeen())).isEqualTo("done");
  }

  @Test
  void theQuestionOfACancelledTaskGoesToNoOtherClient() {
    pair(false, false);
    createTask();
    ask("tasks/cancel");
    session = newSession();
    server.methods.put("tools/call", request -> null);
    RecordingResponder other = request("tools/call", "{'name':'job'}");
    server
        .current()
        .say(message("'id':5," + QUESTION + ",'_meta':{'" + Task.RELATED + "':{'taskId':'t1'}}}"));
    pass(100);
    assertThat(other.sent).isEmpty();
    assertThat(server.received("")).singleElement().matches(Message::isError);
  }

  @Test
  void aQuestionIsSentAgainWhenTheResultIsAskedForAgain() {
    pair(false, false);
    createTask();
    session.cancel(Json.MISSING, "a cancellation with no id names nothing");
    RecordingResponder dropped = request("tasks/result", "{'taskId':'t1'}");
    server
        .current()
        .say(message("'id':5," + QUESTION + ",'_meta':{'" + Task.RELATED + "':{'taskId':'t1'}}}"));
    pass(100);
    assertThat(request("tasks/result", "{'taskId':'t1'}").sent).hasSize(1).isEqualTo(dropped.sent);
  }

  @Test
  void aTaskFailsIfItsServerRefusesAnAnswer() {
    pair(false, true);
    createTask();
    server.methods.remove("tasks/update");
    status = "input_required";
    inlined = ",'inputRequests':{'sure':{" + QUESTION + "}}}";
    statusSeen();
    pushed.stream()
        .filter(Message::isRequest)
        .toList()
        .forEach(
            question -> session.answer(Message.result(question.id(), json("{'action':'accept'}"))));
    pass(SECOND);
    assertThat(ask("tasks/get").result().get("statusMessage").text())
        .contains("did not take the answer");
  }

  @Test
  void aClientThatAskedForNoTaskKeepsTheTimeLimitOfACall() {
    set(Setting.CALL_TIMEOUT, Duration.ofSeconds(5));
    set(Setting.MAX_TIMEOUT_FACTOR, 2);
    pair(false, true);
    server.methods.put("tools/call", request -> null);
    RecordingResponder plain = request("tools/call", "{'name':'job'}");
    server.methods.put("tools/call", request -> stateAtServer().with("resultType", "task"));
    server.current().say(Task.extensionRequired("").withId(server.current().lastCall().id()));
    pass(11 * SECOND);
    assertThat(plain.onlyReply().toString()).contains("may have run");
    assertThat(server.received("tasks/cancel")).hasSize(1);
  }

  @Test
  void aCancellationThatTheServerHasNotAnsweredLeavesTheTaskRunning() {
    pair(false, false);
    createTask();
    server.methods.put("tasks/cancel", request -> null);
    RecordingResponder cancel = request("tasks/cancel", "{'taskId':'t1'}");
    pass(30_000);
    assertThat(cancel.onlyReply().errorText()).contains("may still be running");
    complete();
    assertThat(statusSeen()).isEqualTo("completed");
  }
}
