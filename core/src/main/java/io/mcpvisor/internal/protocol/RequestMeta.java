package io.mcpvisor.internal.protocol;

import io.mcpvisor.internal.json.Json;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The keys of {@code _meta} that replace the handshake, from 2026-07-28 on. */
public final class RequestMeta {
  private static final String PREFIX = "io.modelcontextprotocol/";
  public static final String REVISION = PREFIX + "protocolVersion";
  public static final String CLIENT_INFO = PREFIX + "clientInfo";
  public static final String CAPABILITIES = PREFIX + "clientCapabilities";
  public static final String LOG_LEVEL = PREFIX + "logLevel";
  public static final String SERVER_INFO = PREFIX + "serverInfo";
  public static final String SUBSCRIPTION = PREFIX + "subscriptionId";

  private RequestMeta() {}

  public static Message add(
      Message request, Revision revision, Json capabilities, @Nullable String logLevel) {
    return request.editParams(
        params ->
            params.update(
                "_meta",
                meta ->
                    meta.with(REVISION, revision.date())
                        .update(CLIENT_INFO, info -> info.isObject() ? info : BuildInfo.INFO)
                        .with(CAPABILITIES, capabilities)
                        .with(LOG_LEVEL, logLevel)));
  }

  /**
   * Removes the keys that {@link #add} sets. A server that supports both old and new revisions
   * would read them as a switch to the new one.
   */
  public static Message remove(Message request) {
    return request.meta().has(REVISION)
        ? without(request, REVISION, CLIENT_INFO, CAPABILITIES, LOG_LEVEL)
        : request;
  }

  /** Removes keys from {@code _meta}, and {@code _meta} itself if nothing else is in it. */
  public static Message without(Message message, String... keys) {
    Json meta = message.meta();
    for (String key : keys) {
      meta = meta.without(key);
    }
    return message.withParam("_meta", meta.fields().isEmpty() ? null : meta);
  }

  /**
   * Returns the members of a request's {@code _meta} that are neither the protocol's nor a trace's,
   * or missing if there is none.
   */
  public static Json ofApplication(Message request) {
    Map<String, Json> own = new LinkedHashMap<>(request.meta().fields());
    own.keySet()
        .removeIf(
            key ->
                key.startsWith("io.modelcontextprotocol/")
                    || key.matches("progressToken|traceparent|tracestate|baggage"));
    return own.isEmpty() ? Json.MISSING : Json.of(own);
  }
}
