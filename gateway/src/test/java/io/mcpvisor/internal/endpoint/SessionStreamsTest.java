package io.mcpvisor.internal.endpoint;

import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.internal.buffer.BoundedStore;
import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.client.CallerKey;
import io.mcpvisor.internal.dispatch.ClientSession;
import io.mcpvisor.internal.dispatch.SessionClaims;
import io.mcpvisor.internal.http.EmbeddedClient;
import io.mcpvisor.internal.http.EmbeddedServer;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Revision;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SessionStreamsTest {
  private static final Json ID = Json.of(7);
  private static final Message REPLY = Message.result(ID, Json.object("done", true));
  private static final Message QUESTION =
      Message.of("elicitation/create", Json.MISSING).withId(Json.of(8));

  private final EmbeddedServer server = new EmbeddedServer();
  private final BoundedStore store = new BoundedStore(1 << 20);
  private final SessionStreams streams = new SessionStreams(store, server.clock, Runnable::run);
  private ClientSession session = sessionOf(Revision.V2025_11_25);
  private EmbeddedClient client;
  private int losses;

  @AfterEach
  void nothingStaysInTheStore() {
    session.close();
    server.close();
    server.clock.advance(Duration.ofMinutes(5).toMillis());
    assertThat(store.used()).isZero();
  }

  private ClientSession sessionOf(Revision revision) {
    return new ClientSession(
        new SessionClaims(
            UUID.randomUUID(), Instant.EPOCH, revision, Json.EMPTY_OBJECT, Principal.ANYONE, ""),
        new CallerKey(),
        false);
  }

  private ResumableStream post() {
    client = server.connect().send(EmbeddedClient.head("POST /mcp"));
    ResumableStream stream = streams.openForPost(server.lastExchange(), session, List.of(ID));
    stream.onLost(() -> losses++);
    return stream;
  }

  private void get(String lastEventId) {
    client =
        server.connect().send(EmbeddedClient.head("GET /mcp", "last-event-id: " + lastEventId));
    streams.get(server.lastExchange(), session);
  }

  /** Drops the connection, and returns the id of the last event on it. */
  private String drop() {
    String text = client.read();
    client.disconnect();
    return text.replaceFirst("(?s).*id: (\\S+).*", "$1");
  }

  private static Message step(int number) {
    return Message.of("notifications/progress", Json.object("progress", number));
  }

  @Test
  void aResumedStreamHasWhatWasMissedAndNothingElse() {
    ResumableStream stream = post();
    stream.send(step(1));
    String last = drop();
    List.of(step(2), QUESTION).forEach(stream::send);
    get(last);
    stream.send(REPLY);
    stream.end();
    assertThat(client.read())
        .doesNotContain(step(1).toString())
        .containsSubsequence(step(2).toString(), QUESTION.toString(), REPLY.toString());
    server.clock.advance(60_000);
    assertThat(losses).isZero();
  }

  @Test
  void aClientThatStaysAwayCannotBeAskedButStillGetsItsReply() {
    ResumableStream stream = post();
    String last = drop();
    server.clock.advance(15_000);
    assertThat(losses).isOne();
    assertThat(stream.send(QUESTION)).isFalse();
    IntStream.range(0, 10_000).forEach(i -> stream.send(step(i)));
    stream.send(REPLY);
    stream.end();
    get(last);
    assertThat(client.read())
        .doesNotContain(step(0).toString())
        .contains(step(9999).toString(), REPLY.toString());
  }

  @ParameterizedTest
  @CsvSource({"2000000, 0", "10, 300000"})
  void aReplyThatIsTooLargeOrTooOldBecomesAnErrorForItsRequest(int size, long millis) {
    ResumableStream stream = post();
    String last = drop();
    stream.send(Message.result(ID, Json.of("x".repeat(size))));
    stream.end();
    server.clock.advance(millis);
    get(last);
    String answer = client.read();
    assertThat(answer).contains("\"id\":7,\"error\"", "may have run");
    get(answer.replaceFirst("(?s).*id: (\\S+).*", "$1"));
    assertThat(client.read()).contains(" 204 ");
  }

  @Test
  void anOlderClientGetsNoEventWithoutData() {
    session = sessionOf(Revision.V2025_06_18);
    ResumableStream stream = post();
    assertThat(client.read()).doesNotContain("data:");
    client.disconnect();
    assertThat(losses).isOne();
    stream.end();
  }

  @Test
  void aNotificationStreamKeepsWhatComesWhileItIsDown() {
    get("");
    String last = drop();
    assertThat(store.used()).isZero();
    assertThat(session.isIdle()).isTrue();
    session.push(step(1));
    get(last);
    session.push(step(2));
    assertThat(client.read()).containsSubsequence(step(1).toString(), step(2).toString());
  }
}
