package io.mcpvisor.langchain4j;

import static java.util.Objects.requireNonNullElse;

import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.exception.ToolExecutionException;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.service.tool.ToolExecutionResult;
import dev.langchain4j.service.tool.ToolExecutor;
import io.mcpvisor.CallOptions;
import io.mcpvisor.McpException;
import io.mcpvisor.McpSession;
import io.mcpvisor.ToolDefinition;
import io.mcpvisor.ToolResult;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Calls one tool. By default the model gets the text of a failure, and so can decide what to do.
 */
record PoolToolExecutor(McpSession session, ToolDefinition tool, @Nullable Object conversation)
    implements ToolExecutor {
  @Override
  public String execute(ToolExecutionRequest request, Object memoryId) {
    try {
      return run(request).resultText();
    } catch (McpException | IllegalArgumentException e) {
      return failed(e).resultText();
    }
  }

  /**
   * Throws for the service's error handler. Bad arguments count as any failure, since the default
   * handler for those would end the chat.
   */
  @Override
  public ToolExecutionResult executeWithContext(
      ToolExecutionRequest request, InvocationContext context) {
    try {
      return run(request);
    } catch (McpException | IllegalArgumentException e) {
      throw new ToolExecutionException(e);
    }
  }

  /**
   * A failure is a result here, since the default handler for asynchronous services would end the
   * chat.
   */
  @Override
  public CompletableFuture<ToolExecutionResult> executeAsync(
      ToolExecutionRequest request, InvocationContext context) {
    CompletableFuture<ToolResult> call =
        session.callToolAsync(tool.server(), tool.name(), arguments(request), options());
    CompletableFuture<ToolExecutionResult> result =
        call.handle(
            (value, problem) -> problem == null ? toExecutionResult(value) : failed(problem));
    result.whenComplete((value, problem) -> call.cancel(false));
    return result;
  }

  private ToolExecutionResult run(ToolExecutionRequest request) {
    return toExecutionResult(
        session.callTool(tool.server(), tool.name(), arguments(request), options()));
  }

  private CallOptions options() {
    return conversation == null
        ? CallOptions.defaults()
        : CallOptions.defaults().withConversation(conversation);
  }

  private ToolExecutionResult toExecutionResult(ToolResult result) {
    String notice = result.stateLost() ? "\n" + ToolResult.restartNotice(tool.server()) : "";
    // Some models' APIs refuse an empty result.
    String text = result.text().isEmpty() ? "(no content)" : result.text();
    return ToolExecutionResult.builder()
        .isError(result.isError())
        .result(result)
        .resultText(text + notice)
        .build();
  }

  private static ToolExecutionResult failed(Throwable problem) {
    return ToolExecutionResult.builder()
        .isError(true)
        .resultText(String.valueOf(problem.getMessage()))
        .build();
  }

  private static String arguments(ToolExecutionRequest request) {
    return requireNonNullElse(request.arguments(), "");
  }
}
