package io.mcpvisor.internal.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.client.CallerKey;
import io.mcpvisor.internal.concurrent.FakeClock;
import io.mcpvisor.internal.dispatch.ClientSession;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.storage.AsyncFileWriter;
import io.mcpvisor.internal.storage.Home;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SessionStoreTest {
  private static final Json CAPABILITIES =
      Json.object("sampling", Json.EMPTY_OBJECT)
          .with("elicitation", Json.object("url", Json.EMPTY_OBJECT));

  private final FakeClock clock = new FakeClock();
  private final List<String> warnings = new ArrayList<>();
  @AutoClose private final AsyncFileWriter fileWriter = new AsyncFileWriter(warnings::add);
  @TempDir Path folder;

  private SessionStore start(Path in) throws IOException {
    Home home = new Home(in);
    return new SessionStore(
        SessionIdSigner.load(home.sessionKey(), warnings::add),
        new ClosedSessions(home.closedSessions(), fileWriter, warnings::add),
        Settings.DEFAULTS.with(Setting.MAX_SESSIONS, 2),
        clock);
  }

  private static String open(SessionStore sessions) throws SessionStore.Full {
    return sessions.open(Principal.ANYONE, Revision.V2025_06_18, CAPABILITIES, "édi tor");
  }

  @Test
  void anIdOutlivesTheGatewayUnlessItWasDeleted() throws Exception {
    SessionStore before = start(folder);
    String kept = open(before);
    String deleted = open(before);
    before.delete(deleted, before.find(Principal.ANYONE, deleted, false)).join();
    SessionStore after = start(folder);
    assertThat(after.find(Principal.ANYONE, kept, false).claims())
        .isEqualTo(before.find(Principal.ANYONE, kept, false).claims());
    assertThat(after.find(Principal.ANYONE, kept, false).claims().capabilities())
        .isEqualTo(CAPABILITIES);
    assertThat(after.find(Principal.ANYONE, deleted, false)).isNull();
  }

  @Test
  void anIdOfAnotherHomeOrWithAnyLetterChangedIsUnknown() throws Exception {
    SessionStore sessions = start(folder);
    String id = open(sessions);
    assertThat(start(folder.resolve("other")).find(Principal.ANYONE, id, false)).isNull();
    for (int i = 0; i < id.length(); i++) {
      assertThat(
              sessions.find(
                  Principal.ANYONE,
                  id.substring(0, i) + (id.charAt(i) == 'A' ? 'B' : 'A') + id.substring(i + 1),
                  false))
          .isNull();
    }
  }

  @Test
  void anUnusedSessionLeavesMemoryAfterHalfAnHourAndItsIdStillWorks() throws Exception {
    SessionStore sessions = start(folder);
    String unused = open(sessions);
    ClientSession busy = sessions.find(Principal.ANYONE, open(sessions), false);
    busy.opened(Json.of(1), reason -> {});
    clock.advance(Duration.ofMinutes(29).toMillis());
    assertThat(sessions.all()).hasSize(2);
    clock.advance(Duration.ofMinutes(2).toMillis());
    assertThat(sessions.all()).containsExactly(busy);
    assertThat(sessions.find(Principal.ANYONE, unused, false)).isNotNull();
  }

  @Test
  void atTheLimitTheOldestIdleOneGoesAndWithNoneIdleANewOneIsRefused() throws Exception {
    SessionStore sessions = start(folder);
    ClientSession oldest = sessions.find(Principal.ANYONE, open(sessions), false);
    open(sessions);
    open(sessions);
    assertThat(sessions.all()).hasSize(2).doesNotContain(oldest);
    sessions.all().forEach(session -> session.opened(Json.of(1), reason -> {}));
    assertThatThrownBy(() -> open(sessions)).hasMessageContaining("maxSessions");
  }

  @Test
  void aProgramThatKeepsCallingIsRememberedAmongManyOthers() throws Exception {
    SessionStore sessions = start(folder);
    CallerKey first = sessions.perRequest(Principal.ANYONE, Revision.LATEST, "regular").callerKey();
    for (int i = 0; i < 3000; i++) {
      sessions.perRequest(Principal.ANYONE, Revision.LATEST, "other " + i);
      assertThat(sessions.perRequest(Principal.ANYONE, Revision.LATEST, "regular").callerKey())
          .isSameAs(first);
    }
  }

  @Test
  void aRebuiltSessionKnowsItsClientsNameWhichCannotBeChanged() throws Exception {
    SessionStore sessions = start(folder);
    String id = open(sessions);
    sessions.drop(id);
    assertThat(sessions.find(Principal.ANYONE, id, false).claims().clientName())
        .isEqualTo("édi tor");
    assertThat(sessions.find(Principal.ANYONE, id.substring(0, id.indexOf('.')), false)).isNull();
  }
}
