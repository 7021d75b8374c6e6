package io.mcpvisor.internal.pin;

import static java.util.Objects.requireNonNullElse;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.catalog.Pins;
import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.storage.StoredFile;
import io.mcpvisor.internal.text.Text;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The pins of one server. What is <i>accepted</i> was seen first, or has been accepted since.
 * Without the setting {@code pin} each change is accepted at once. With it, a change is
 * <i>pending</i> until a person accepts it.
 */
final class ServerPins implements Pins {
  /** Is called under a supervisor's lock. */
  interface Listener {
    void changed(Json event);

    void save(ServerPins pins);
  }

  private record Withheld(Map<String, Json> tools, @Nullable String instructions) {}

  final String name;
  final StoredFile file;
  private final Listener listener;

  /**
   * Sessions may have processes of different versions, and an old one must not undo what a new one
   * has made pending.
   */
  @GuardedBy("this")
  private final Map<Object, Withheld> withheld = new LinkedHashMap<>();

  /**
   * Whether the pins have never guarded anything, and belong to a command line that may not come
   * again.
   */
  final boolean mayExpire;

  /** Null until the server has listed a tool. */
  @GuardedBy("this")
  private @Nullable Map<String, Json> tools;

  @GuardedBy("this")
  private @Nullable String instructions;

  @GuardedBy("this")
  private Map<String, Json> pendingTools = Map.of();

  @GuardedBy("this")
  private @Nullable String pendingInstructions;

  /**
   * The names in the last list, and the kind of client that it was for. Another kind may get fewer
   * tools.
   */
  @GuardedBy("this")
  private Set<String> listed = Set.of();

  @GuardedBy("this")
  private String listedFor = "";

  @GuardedBy("this")
  private Json lastEvent;

  /** {@code saved} is what {@link #toJson} has returned, or missing. */
  ServerPins(String name, StoredFile file, boolean mayExpire, Json saved, Listener listener) {
    this.mayExpire = mayExpire;
    this.name = name;
    this.file = file;
    this.listener = listener;
    this.tools = saved.get("tools").isObject() ? saved.get("tools").fields() : null;
    this.instructions = textOrNull(saved.get("instructions"));
    this.pendingTools = saved.get("pendingTools").fields();
    this.pendingInstructions = textOrNull(saved.get("pendingInstructions"));
    this.listed = saved.get("listed").items().stream().map(Json::text).collect(Collectors.toSet());
    this.listedFor = saved.get("listedFor").text();
    this.lastEvent = saved.get("lastEvent").copy();
  }

  @Override
  public synchronized void observe(Object process, ServerDefinition server, Catalog offered) {
    boolean wasUnseen = noteFirstSight(offered);
    List<PinChange> known = pending();
    Map<String, Json> now = offered.entries(ListKind.TOOLS);
    Map<String, Json> differing = new LinkedHashMap<>(now);
    differing.keySet().removeAll(accepted(now).keySet());
    HandshakeResult handshake = offered.handshakeResult();
    String said = handshake == null ? "" : handshake.instructions();
    boolean saysSame =
        PinDiff.ofInstructions(requireNonNullElse(instructions, said), said).isEmpty();
    withheld.remove(process);
    withheld.put(process, new Withheld(differing, saysSame ? null : said));
    pendingTools = new LinkedHashMap<>();
    pendingInstructions = null;
    for (Withheld each : withheld.values()) {
      pendingTools.putAll(each.tools);
      pendingInstructions = each.instructions != null ? each.instructions : pendingInstructions;
    }
    List<PinChange> pending = pending();
    List<PinChange> news = new ArrayList<>(pending);
    news.removeAll(new HashSet<>(known));
    String client =
        offered.client() + " " + (handshake != null && handshake.revision().isStateless());
    if (client.equals(listedFor)) {
      listed.stream()
          .filter(tool -> !now.containsKey(tool))
          .sorted()
          .forEach(tool -> news.add(new PinChange(tool, "removed", List.of())));
    }
    boolean isOtherList = !listed.equals(now.keySet()) || !client.equals(listedFor);
    listed = Set.copyOf(now.keySet());
    listedFor = client;
    if (!news.isEmpty()) {
      lastEvent =
          Json.object("at", Instant.now())
              .with("server", name)
              .with("pins", isPinned(server) && !pending.isEmpty() ? "withheld" : "changed")
              .with("count", news.size())
              .with("changes", PinChange.briefly(news));
      listener.changed(lastEvent);
    }
    if (!isPinned(server)) {
      acceptPending();
    }
    if (wasUnseen || isOtherList || !pending.equals(known)) {
      listener.save(this);
    }
  }

  @Override
  public synchronized void forget(Object process) {
    withheld.remove(process);
  }

  @Override
  public synchronized Catalog review(ServerDefinition server, Catalog offered) {
    if (noteFirstSight(offered)) {
      listener.save(this);
    }
    HandshakeResult handshake = offered.handshakeResult();
    if (!isPinned(server) || handshake == null) {
      return offered;
    }
    Catalog shown =
        offered.with(handshake.withInstructions(review(server, handshake.instructions())));
    Map<String, Json> accepted = accepted(offered.entries(ListKind.TOOLS));
    return accepted.size() < offered.entries(ListKind.TOOLS).size()
        ? shown.with(ListKind.TOOLS, accepted)
        : shown;
  }

  @Override
  public synchronized String review(ServerDefinition server, String said) {
    return !isPinned(server)
            || instructions == null
            || PinDiff.ofInstructions(instructions, said).isEmpty()
        ? said
        : instructions;
  }

  synchronized boolean hasPending() {
    return !pendingTools.isEmpty() || pendingInstructions != null;
  }

  /** Describes what is pending, or else the last change. Returns missing if there has been none. */
  synchronized Json describe() {
    if (!hasPending()) {
      // If the event still says "withheld", the server has taken its change back.
      return lastEvent.get("pins").text().equals("changed")
          ? lastEvent.without("pins").with("pending", false)
          : Json.MISSING;
    }
    Json changes = Json.of(pending().stream().map(PinChange::toJson).toList());
    return Json.object("at", lastEvent.get("at"))
        .with("server", name)
        .with("pending", true)
        .with("digest", Text.sha256(file.path().getFileName() + changes.toString()))
        .with("changes", changes);
  }

  /**
   * Accepts what is pending, and returns its description. {@code digest} names what the person has
   * seen; null means whatever it is.
   */
  synchronized Json accept(@Nullable String digest) {
    Json pending = describe();
    if ((digest != null && !digest.equals(pending.get("digest").text())) || !acceptPending()) {
      return Json.MISSING;
    }
    listener.save(this);
    return pending;
  }

  /**
   * Accepts what is pending if another process has saved all of it as accepted, and returns whether
   * it has.
   */
  synchronized boolean follow(Json saved) {
    return pendingTools.entrySet().stream()
            .allMatch(tool -> tool.getValue().equals(saved.get("tools").get(tool.getKey())))
        && (pendingInstructions == null
            || pendingInstructions.equals(saved.get("instructions").text()))
        && acceptPending();
  }

  Json toJson() {
    Map<String, Json> accepted;
    Json rest;
    synchronized (this) {
      accepted = tools == null ? null : new LinkedHashMap<>(tools);
      rest =
          Json.object("server", name)
              .with("instructions", instructions)
              .with("pendingTools", pendingTools)
              .with("pendingInstructions", pendingInstructions)
              .with("listed", listed)
              .with("listedFor", listedFor)
              .with("mayExpire", mayExpire ? true : null)
              .with("lastEvent", lastEvent);
    }
    return rest.with("tools", accepted);
  }

  @GuardedBy("this")
  private boolean noteFirstSight(Catalog offered) {
    HandshakeResult handshake = offered.handshakeResult();
    boolean seesTools = tools == null && !offered.entries(ListKind.TOOLS).isEmpty();
    if (seesTools) {
      tools = new LinkedHashMap<>(offered.entries(ListKind.TOOLS));
    }
    if (instructions == null && handshake != null) {
      instructions = handshake.instructions();
      return true;
    }
    return seesTools;
  }

  @GuardedBy("this")
  private Map<String, Json> accepted(Map<String, Json> offered) {
    Map<String, Json> accepted = new LinkedHashMap<>();
    for (Map.Entry<String, Json> tool : offered.entrySet()) {
      if (isAccepted(tool.getKey(), tool.getValue())) {
        accepted.put(tool.getKey(), tool.getValue());
      }
    }
    return accepted;
  }

  @GuardedBy("this")
  @SuppressWarnings("ReferenceEquality") // It spares comparing the same list again.
  private boolean isAccepted(String tool, Json offered) {
    Json accepted = tools == null ? null : tools.get(tool);
    if (tools == null
        || accepted == null
        || (accepted != offered && !PinDiff.ofTools(accepted, offered).isEmpty())) {
      return false;
    }
    tools.put(
        tool,
        offered); // The pin now shares the catalog's bytes, and the copy from the file is freed.
    return true;
  }

  @GuardedBy("this")
  private List<PinChange> pending() {
    List<PinChange> changes = new ArrayList<>();
    if (pendingInstructions != null) {
      changes.add(
          new PinChange(
              null,
              "changed",
              PinDiff.ofInstructions(requireNonNullElse(instructions, ""), pendingInstructions)));
    }
    for (Map.Entry<String, Json> tool : pendingTools.entrySet()) {
      Json before = tools == null ? Json.MISSING : tools.getOrDefault(tool.getKey(), Json.MISSING);
      changes.add(
          new PinChange(
              tool.getKey(),
              before.isMissing() ? "new" : "changed",
              PinDiff.ofTools(before, tool.getValue())));
    }
    return changes;
  }

  @GuardedBy("this")
  private boolean acceptPending() {
    if (!hasPending()) {
      return false;
    }
    if (lastEvent.get("pins").text().equals("withheld")) {
      List<PinChange> accepted = pending();
      lastEvent =
          lastEvent
              .with("pins", "changed")
              .with("count", accepted.size())
              .with("changes", PinChange.briefly(accepted));
    }
    if (tools != null) {
      tools.putAll(pendingTools);
      if (tools.size() > Setting.MAX_TOOLS.fallback()) {
        tools
            .keySet()
            .retainAll(listed); // A server that keeps making up names must not fill the memory.
      }
    }
    instructions = pendingInstructions != null ? pendingInstructions : instructions;
    withheld.clear();
    pendingTools = Map.of();
    pendingInstructions = null;
    return true;
  }

  private static boolean isPinned(ServerDefinition server) {
    return server.settings().get(Setting.PIN);
  }

  private static @Nullable String textOrNull(Json value) {
    return value.isString() ? value.text() : null;
  }
}
