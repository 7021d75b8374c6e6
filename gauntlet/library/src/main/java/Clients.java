import com.sun.management.ThreadMXBean;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.mcp.client.DefaultMcpClient;
import dev.langchain4j.mcp.client.transport.stdio.StdioMcpTransport;
import io.mcpvisor.McpPool;
import io.mcpvisor.ServerSpec;
import io.modelcontextprotocol.client.McpClient;
import io.modelcontextprotocol.client.transport.ServerParameters;
import io.modelcontextprotocol.client.transport.StdioClientTransport;
import io.modelcontextprotocol.json.McpJsonDefaults;
import io.modelcontextprotocol.spec.McpSchema;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/** Runs one scenario with one client in its default settings, for library.mjs. */
public final class Clients {
  /** {@code call} returns the server's process id. */
  private record Client(Supplier<String> call, AutoCloseable closer) {}

  private Clients() {}

  /** The arguments are the client, the scenario, the server's script and its variables. */
  public static void main(String[] args) throws Exception {
    Client client = connect(args[0], args[2], Map.of("JOURNAL", args[3], "FAULTS", args[4]));
    String pid = client.call.get();
    switch (args[1]) {
      case "KILL", "STOP", "STOP-IDLE" -> {
        String signal = args[1].replace("-IDLE", "");
        new ProcessBuilder("sh", "-c", "kill -" + signal + " " + pid).start().waitFor();
        Thread.sleep(args[1].endsWith("-IDLE") ? 40_000 : 0);
        long start = System.nanoTime();
        while (!answers(client)) {
          Thread.sleep(10);
        }
        System.out.println((System.nanoTime() - start) / 1e6);
      }
      case "close" -> client.closer.close();
      case "halt" -> new ProcessBuilder("sh", "-c", "kill -KILL $PPID").start().waitFor();
      default -> measure(client, Integer.parseInt(args[1]));
    }
    System.exit(0);
  }

  private static void measure(Client client, int threads) throws Exception {
    ExecutorService callers = Executors.newFixedThreadPool(threads);
    callFor(8, client, threads, callers);
    long before = allocated();
    long calls = callFor(4, client, threads, callers);
    System.out.println(calls / 4 + " " + (allocated() - before) / Math.max(1, calls));
  }

  private static long callFor(int seconds, Client client, int threads, ExecutorService callers)
      throws Exception {
    long end = System.nanoTime() + seconds * 1_000_000_000L;
    Callable<Long> caller =
        () -> {
          long calls = 0;
          while (System.nanoTime() < end) {
            calls += answers(client) ? 1 : 0;
          }
          return calls;
        };
    long total = 0;
    for (Future<Long> calls : callers.invokeAll(Collections.nCopies(threads, caller))) {
      total += calls.get();
    }
    return total;
  }

  private static long allocated() {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    return LongStream.of(threads.getThreadAllocatedBytes(threads.getAllThreadIds())).sum();
  }

  private static boolean answers(Client client) {
    try {
      return Long.parseLong(client.call.get()) > 0;
    } catch (RuntimeException e) {
      return false;
    }
  }

  private static Client connect(String name, String script, Map<String, String> env) {
    if (name.equals("mcpvisor")) {
      McpPool pool = McpPool.create();
      pool.connect(
          "it",
          ServerSpec.stdio("node", script)
              // This is LangChain4j's default. Ours is 5 minutes, and a hung call waits that long.
              .withCallTimeout(Duration.ofSeconds(60))
              .withEnv("JOURNAL", env.get("JOURNAL"))
              .withEnv("FAULTS", env.get("FAULTS")));
      return new Client(() -> pool.callTool("it", "pid", Map.of()).text(), pool);
    } else if (name.equals("sdk")) {
      var server = ServerParameters.builder("node").args(script).env(env).build();
      var client =
          McpClient.sync(new StdioClientTransport(server, McpJsonDefaults.getMapper())).build();
      client.initialize();
      var request = McpSchema.CallToolRequest.builder("pid").arguments(Map.of()).build();
      return new Client(
          () -> ((McpSchema.TextContent) client.callTool(request).content().get(0)).text(),
          client::closeGracefully);
    }
    var transport =
        StdioMcpTransport.builder().command(List.of("node", script)).environment(env).build();
    var client = DefaultMcpClient.builder().transport(transport).build();
    var request = ToolExecutionRequest.builder().name("pid").arguments("{}").build();
    return new Client(() -> client.executeTool(request).resultText(), client);
  }
}
