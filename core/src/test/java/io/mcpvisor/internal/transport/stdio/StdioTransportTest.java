package io.mcpvisor.internal.transport.stdio;

import static io.mcpvisor.internal.json.JsonText.message;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.mcpvisor.internal.buffer.BoundedStore;
import io.mcpvisor.internal.buffer.ByteBudget;
import io.mcpvisor.internal.buffer.MemoryBudgets;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.process.ProcessTrees;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.transport.FailureCause;
import io.mcpvisor.internal.transport.RequestFailure;
import io.mcpvisor.internal.transport.Transport;
import io.mcpvisor.internal.transport.Transport.ProbeAdvice;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests the transport with real processes, which are shell scripts. */
@DisabledOnOs(OS.WINDOWS)
class StdioTransportTest {
  private final ByteBudget budget = new ByteBudget(64 << 20);
  private final RecordedEvents events = new RecordedEvents();
  private Settings settings = Settings.DEFAULTS.with(Setting.STOP_TIMEOUT, Duration.ofMillis(500));

  @AutoClose
  private final StdioLauncher launcher =
      new StdioLauncher(
          ProcessTrees.ofThisSystem(),
          Map.of("PATH", System.getenv("PATH"), "OTHER", "inherited"),
          new MemoryBudgets(budget, budget, new BoundedStore(0)),
          ServerGuard.NONE);

  private Transport launch(Endpoint.Command command, RecordedEvents to) {
    return launcher.launch(new ServerDefinition("s", command, settings), to);
  }

  private Transport shell(String script) {
    return launch(
        new Endpoint.Command("sh", List.of("-c", script), Map.of("API_KEY", "hunter2"), null),
        events);
  }

  private FailureCause end() {
    events.gone.join();
    return events.closed.join();
  }

  private long printedPid() {
    await().until(() -> !events.printed.isEmpty());
    return Long.parseLong(events.printed.get(0));
  }

  private static boolean runs(long pid) {
    // A zombie has no command.
    return ProcessHandle.of(pid).flatMap(process -> process.info().command()).isPresent();
  }

  @Test
  void theLastReplyAndStderrAreReadBeforeTheExitIsReported() {
    shell(
        "echo '{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}'; printf '\\033[31mError: key %s\\033[0m' $API_KEY >&2; exit 7");
    assertThat(end())
        .isEqualTo(new FailureCause("it exited with code 7", 7, null, "Error: key ***"));
    assertThat(events.messages).hasSize(1);
  }

  @Test
  void aSignalIsNamed() {
    shell("kill -9 $$");
    assertThat(end().signal()).isEqualTo("SIGKILL");
  }

  @Test
  void aClosedStdoutIsADeath() {
    shell("exec sleep 100 >&-");
    assertThat(end().summary()).isEqualTo("it closed its stdout");
    assertThat(runs(events.pid.join())).isFalse();
  }

  @Test
  void aChildThatHoldsThePipesNeitherHidesTheDeathNorSurvivesIt() {
    shell("trap '' TERM; sleep 100 & echo $! >&2");
    assertThat(end().exitCode()).isZero();
    assertThat(runs(printedPid())).isFalse();
  }

  @Test
  void theChildOfAKilledServerGetsTimeToCleanUp(@TempDir Path folder) {
    settings = Settings.DEFAULTS.with(Setting.STOP_TIMEOUT, Duration.ofSeconds(50));
    Path unlocked = folder.resolve("unlocked");
    shell(
        "(trap 'sleep 0.5; touch "
            + unlocked
            + "; exit' TERM; echo $$ >&2; sleep 100 & wait) & wait");
    ProcessHandle.of(printedPid()).orElseThrow().destroyForcibly();
    end();
    assertThat(unlocked).exists();
  }

  private void awaitAdvice(String tool, String setUp, ProbeAdvice expected) {
    Transport transport = shell(setUp + "; echo ready >&2; read -r call; " + tool);
    await().until(() -> events.printed.contains("ready"));
    await().pollDelay(Duration.ofMillis(200)).until(() -> true); // Starts are known to 10 ms.
    long sentAt = System.nanoTime();
    transport.send(message("'method':'work'"));
    await().until(() -> events.printed.contains("(stdout) working"));
    await()
        .until(
            () -> transport.adviseProbe((System.nanoTime() - sentAt) / 1_000_000).join(),
            expected::equals);
    transport.stop(false);
    end();
  }

  @ParameterizedTest
  @EnabledOnOs(OS.LINUX)
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          sh -c 'echo working; read answer'; :                 | :                     | WITHHOLD
          printf 'working\\nProceed? [Y/n] '; read answer        | :                     | WITHHOLD
          sh -c 'echo working; kill -STOP $PPID; read answer'; : | :                   | COUNT_AS_MISSED
          sh -c 'echo working; sleep 100' </dev/null; :        | :                     | SEND
          echo working; wait                                   | exec 3<&0; sleep 100 <&3 & : | SEND
          """)
  void aProbeIsWithheldOnlyIfTheToolMightReadIt(String tool, String setUp, ProbeAdvice advice) {
    awaitAdvice(tool, setUp, advice);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aServerShowsWhetherItHasPrintedAndRead() {
    Transport transport =
        shell("trap 'printf . >&2; exec cat' USR1; echo $$ >&2; sleep 100 & wait");
    long pid = printedPid();
    transport.send(message("'method':'first'"));
    await().until(transport::hasUnreadInput);
    assertThat(transport.hasReadInput()).isFalse();
    assertThat(transport.millisSinceOutput()).isLessThan(Long.MAX_VALUE);
    launch(
        new Endpoint.Command("sh", List.of("-c", "kill -USR1 " + pid), Map.of(), null),
        new RecordedEvents());
    await().until(() -> !transport.hasUnreadInput());
    assertThat(transport.hasReadInput()).isTrue();
    transport.stop(false);
    end();
  }

  @Test
  void keepChildrenLeavesChildrenRunning() {
    settings = settings.with(Setting.KEEP_CHILDREN, true);
    shell("sleep 100 & echo $! >&2; sleep 0.2");
    end();
    assertThat(runs(printedPid())).isTrue();
    ProcessHandle.of(printedPid()).orElseThrow().destroy();
  }

  @Test
  void aStopClosesStdinThenTerminatesThenKills() {
    settings = settings.with(Setting.STOP_TIMEOUT, Duration.ofSeconds(2));
    Transport transport =
        shell(
            "trap 'echo term >&2' TERM; echo up >&2; cat; echo eof >&2; while :; do sleep 1 & wait; done");
    await().until(() -> events.printed.contains("up"));
    transport.stop(true);
    end();
    assertThat(events.printed).containsSubsequence("up", "eof", "term");
    assertThat(runs(events.pid.join())).isFalse();
  }

  @Test
  void aServerThatReadsNothingBlocksNeitherSendingNorStopping() {
    Transport transport = shell("exec sleep 100");
    Message large = Message.of("a", Json.object("text", "x".repeat(1 << 20)));
    List<Transport.Delivery> deliveries = List.of(transport.send(large), transport.send(large));
    transport.stop(true);
    end();
    assertThat(deliveries).allMatch(Transport.Delivery::recall);
    assertThat(budget.used()).isZero();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aMessageThatStayedInThePipeNeverArrived() {
    Transport transport = shell("read -r line; echo $$ >&2; exec sleep 100");
    Transport.Delivery read = transport.send(message("'method':'first'"));
    long pid = printedPid();
    Transport.Delivery unread = transport.send(message("'method':'second'"));
    await().until(() -> budget.used() == 0);
    assertThat(unread.recall()).as("while it could still be read").isFalse();
    ProcessHandle.of(pid).orElseThrow().destroyForcibly();
    end();
    assertThat(read.recall()).isFalse();
    assertThat(unread.recall()).isTrue();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void theChildOfAWrapperThatWasJustKilledGetsNoNewWork() throws InterruptedException {
    Transport transport = shell("echo $$ >&2; (trap '' TERM; read -r line); :");
    long wrapper = printedPid();
    Thread.sleep(10); // The writer checks for SIGKILL only after a pause.
    ProcessHandle.of(wrapper).orElseThrow().destroyForcibly();
    Transport.Delivery delivery = transport.send(message("'method':'work'"));
    end();
    assertThat(delivery.recall()).isTrue();
  }

  @Test
  void getsItsFolderAndItsVariablesWhateverTheirNames(@TempDir Path folder) {
    settings = settings.with(Setting.INHERIT_PARENT_ENV, false);
    launch(new Endpoint.Command("env", List.of(), Map.of("A.B", "c d"), folder), events);
    end();
    assertThat(events.printed)
        .contains("(stdout) A.B=c d")
        .anyMatch(line -> line.contains(" PATH="))
        .noneMatch(line -> line.contains("OTHER"));
  }

  @ParameterizedTest
  @CsvSource({
    "no-such-program, , was not found on the PATH",
    "npx -y x, , move them to \"args\"",
    "/etc/passwd, , not executable",
    "/etc, , is a folder",
    "./gone, , was not found at",
    "sh, /no/such/folder, correct \"cwd\""
  })
  void aCommandThatCannotStartSaysWhy(String program, Path folder, String why) {
    launch(new Endpoint.Command(program, List.of(), Map.of(), folder), events);
    assertThat(end().summary()).contains(why);
  }

  @Test
  void aMessageThatFindsTheQueueFullIsReported() {
    settings = settings.with(Setting.MAX_CALLS, 1);
    Transport transport = shell("exec sleep 60");
    Message large = Message.of("note", Json.object("text", "x".repeat(1000)));
    for (int id = 0; id < 2000; id++) {
      transport.send(large.withId(Json.of(id)));
    }
    transport.send(large);
    assertThat(events.losses.get(1999L).kind()).isEqualTo(RequestFailure.FailureKind.REFUSED);
    assertThat(events.printed).anyMatch(line -> line.contains("a notification was dropped"));
    transport.stop(false);
    end();
  }
}
