package io.mcpvisor.internal.protocol;

import io.mcpvisor.internal.json.Json;
import org.jspecify.annotations.Nullable;

/**
 * The state of a task. Tasks are part of 2025-11-25, and an extension of 2026-07-28. In the names
 * here those two forms are <i>old</i> and <i>new</i>.
 *
 * @param json the state in the old form, with {@code inputRequests} if a new server has given them
 */
public record Task(Json json) {
  public static final String EXTENSION = "io.modelcontextprotocol/tasks";

  /** The key of {@code _meta} with which an old message names its task. */
  public static final String RELATED = "io.modelcontextprotocol/related-task";

  public static final String OLD_NOTIFICATION = "notifications/tasks/status";
  public static final String NEW_NOTIFICATION = "notifications/tasks";

  public static final String WORKING = "working";
  public static final String INPUT_REQUIRED = "input_required";
  public static final String COMPLETED = "completed";
  public static final String FAILED = "failed";
  public static final String CANCELLED = "cancelled";

  /** Reads a state in the new form. It leaves out the task's result or error. */
  public static Task ofNew(Json state) {
    Json rest = state.without("resultType").without("result").without("error");
    Json meta = state.get("_meta").without(RequestMeta.SERVER_INFO);
    Task task =
        new Task(
            rename(rename(rest, "ttlMs", "ttl"), "pollIntervalMs", "pollInterval")
                .with("_meta", meta.fields().isEmpty() ? null : meta)
                .copy());
    // In the old form, a tool's own error fails its task.
    return state.get("result").get("isError").isTrue() ? task.with("status", FAILED) : task;
  }

  /** Returns whether the capabilities of a client or a server have the extension. */
  public static boolean isExtensionIn(Json capabilities) {
    return capabilities.get("extensions").get(EXTENSION).isObject();
  }

  /** Returns the capabilities with the extension added or removed. */
  public static Json withExtension(Json capabilities, boolean declared) {
    if (declared == isExtensionIn(capabilities)) {
      return capabilities;
    }
    Json all = capabilities.get("extensions").with(EXTENSION, declared ? Json.EMPTY_OBJECT : null);
    return capabilities.with("extensions", all.fields().isEmpty() ? null : all);
  }

  /** Returns whether a tool of an old server says that it can run as a task. */
  public static boolean isSupportedBy(Json tool) {
    return isRequiredBy(tool) || tool.get("execution").get("taskSupport").text().equals("optional");
  }

  public static boolean isRequiredBy(Json tool) {
    return tool.get("execution").get("taskSupport").text().equals("required");
  }

  /** Returns the error for a client on 2026-07-28 that has not declared the extension. */
  public static Message extensionRequired(String why) {
    return Message.error(
        Json.NULL,
        ErrorCode.MISSING_CLIENT_CAPABILITY,
        why + " Declare the extension " + EXTENSION + " in the request's client capabilities.",
        Json.object("requiredCapabilities", withExtension(Json.EMPTY_OBJECT, true)));
  }

  /** Returns whether a reply is an error such as {@link #extensionRequired} makes. */
  public static boolean requiresExtension(Message reply) {
    return reply.errorCode() == ErrorCode.MISSING_CLIENT_CAPABILITY
        && isExtensionIn(reply.error().get("data").get("requiredCapabilities"));
  }

  public String id() {
    return json.get("taskId").text();
  }

  public String status() {
    return json.get("status").text();
  }

  public boolean is(String status) {
    return status().equals(status);
  }

  public boolean isTerminal() {
    return is(COMPLETED) || is(FAILED) || is(CANCELLED);
  }

  /** Returns how many milliseconds the server keeps the task, or the largest value for no limit. */
  public long ttl() {
    return json.get("ttl").asLong(Long.MAX_VALUE);
  }

  public Task with(String name, @Nullable Object value) {
    return new Task(json.with(name, value));
  }

  public Json toOld() {
    return withTtl().without("inputRequests");
  }

  public Json toNew() {
    return rename(rename(withTtl(), "ttl", "ttlMs"), "pollInterval", "pollIntervalMs");
  }

  private Json withTtl() {
    return json.has("ttl") ? json : json.with("ttl", Json.NULL);
  }

  private static Json rename(Json state, String from, String to) {
    return state.has(from) ? state.without(from).with(to, state.get(from)) : state;
  }
}
