package io.mcpvisor.internal.client;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.protocol.Task;
import org.jspecify.annotations.Nullable;

/**
 * What a server declared in its handshake.
 *
 * @param otherMembers an object with the members of the result that mcpvisor does not know
 * @param otherEraRefused whether the server has refused the handshake of the other era
 * @param client the {@link ClientOffer#listKey} of the exclusive client; missing if there was none
 */
public record HandshakeResult(
    Revision revision,
    Json capabilities,
    Json serverInfo,
    String instructions,
    Json otherMembers,
    boolean otherEraRefused,
    Json client) {

  public HandshakeResult(
      Revision revision, Json capabilities, Json serverInfo, String instructions) {
    this(revision, capabilities, serverInfo, instructions, Json.EMPTY_OBJECT, false, Json.MISSING);
  }

  /** Returns whether the server can run a tool call as a task, in its own revision's form. */
  public boolean offersTasks() {
    return revision.isStateless()
        ? Task.isExtensionIn(capabilities)
        : capabilities.get("tasks").get("requests").get("tools").get("call").isPresent();
  }

  public boolean offers(String capability) {
    return capabilities.get(capability).isPresent();
  }

  public boolean offers(String capability, String feature) {
    return capabilities.get(capability).get(feature).isTrue();
  }

  /**
   * Adds the capabilities that the server may have without declaring them. A capability is removed
   * again if the server refuses its requests.
   */
  public HandshakeResult withAssumedCapabilities() {
    if (ListKind.ALL.stream().noneMatch(kind -> offers(kind.capability()))) {
      // A server with no lists would be useless, and some servers forget to declare their tools.
      return withCapabilities(capabilities.with("tools", Json.EMPTY_OBJECT));
    }
    boolean couldNotDeclare =
        revision == Revision.V2024_11_05 && (offers("prompts") || offers("resources"));
    return couldNotDeclare
        ? withCapabilities(capabilities.with("completions", Json.EMPTY_OBJECT))
        : this;
  }

  /** Returns this as the result of {@code initialize}. */
  public Json toInitializeResult() {
    return otherMembers
        .with("protocolVersion", revision.date())
        .with("capabilities", capabilities)
        .with("serverInfo", serverInfo)
        .with("instructions", instructions.isEmpty() ? null : instructions);
  }

  public HandshakeResult withInstructions(String changed) {
    return new HandshakeResult(
        revision, capabilities, serverInfo, changed, otherMembers, otherEraRefused, client);
  }

  /** Returns this without the parts in which a server may say anything it likes. */
  public HandshakeResult withoutFreeText() {
    return new HandshakeResult(
        revision, capabilities, serverInfo, "", Json.EMPTY_OBJECT, otherEraRefused, client);
  }

  public HandshakeResult withCapabilities(Json changed) {
    return new HandshakeResult(
        revision, changed, serverInfo, instructions, otherMembers, otherEraRefused, client);
  }

  /** Returns the form in which it is saved with a catalog. */
  public Json toJson() {
    return Json.object("revision", revision.date())
        .with("capabilities", capabilities)
        .with("serverInfo", serverInfo)
        .with("instructions", instructions)
        .with("otherMembers", otherMembers)
        .with("otherEraRefused", otherEraRefused)
        .with("client", client);
  }

  /** Returns null if the JSON names no revision that mcpvisor speaks. */
  public static @Nullable HandshakeResult fromJson(Json json) {
    Revision revision = Revision.of(json.get("revision").text());
    return revision == null
        ? null
        : new HandshakeResult(
            revision,
            json.get("capabilities"),
            json.get("serverInfo"),
            json.get("instructions").text(),
            json.get("otherMembers").isObject() ? json.get("otherMembers") : Json.EMPTY_OBJECT,
            // 0.1.0 did not save this. It used initialize only after server/discover had failed.
            json.has("otherEraRefused")
                ? json.get("otherEraRefused").isTrue()
                : !revision.isStateless(),
            json.get("client"));
  }
}
