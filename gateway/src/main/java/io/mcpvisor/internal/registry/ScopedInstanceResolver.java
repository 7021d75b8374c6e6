package io.mcpvisor.internal.registry;

import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.client.ExclusiveClient;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.dispatch.ClientSession;
import io.mcpvisor.internal.dispatch.InstanceResolver;
import io.mcpvisor.internal.dispatch.RequestContext;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.registry.WorkspaceResolver.Workspace;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.session.SessionStore;
import io.mcpvisor.internal.supervision.Supervisor;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Gives each client its own instances of the <i>scoped</i> servers, which are those that are not
 * shared. {@link ConfiguredServer} defines instance, lease and stand-in.
 *
 * <p>A client's session holds its leases, in a {@link SessionInstances}. A client with no session
 * would lose them after each request. So it borrows a <i>workspace session</i>, which all such
 * clients in one folder share.
 */
public final class ScopedInstanceResolver implements InstanceResolver {
  /** These requests must be answered before we may send the client a request of our own. */
  private static final Set<String> TOO_EARLY_TO_ASK = Set.of("initialize", "ping");

  /** On 2026-07-28, only these requests may be answered with {@code input_required}. */
  private static final Set<String> MAY_ASK_BY_RESULT =
      Set.of("tools/call", "prompts/get", "resources/read");

  /** Owns the workspace sessions. No client has this principal, so none can name such a session. */
  private static final Principal WORKSPACE_SESSION_OWNER = new Principal("workspaces", "", true);

  private static final Message ROOTS_CHANGED =
      Message.of("notifications/roots/list_changed", Json.MISSING);

  private final ServerRegistry registry;
  private final SessionStore sessions;
  private boolean allShared;
  private final Map<ClientSession, SessionInstances> bySession = new HashMap<>();

  /** Each session's last answer to {@code roots/list}, or {@link Json#MISSING} if it gave none. */
  private final Map<ClientSession, Json> roots = new WeakHashMap<>();

  /**
   * The sessions whose roots are up to date. Any other keeps its old roots until it answers again.
   */
  private final Set<ClientSession> rootsUpToDate = Collections.newSetFromMap(new WeakHashMap<>());

  private final WorkspaceResolver workspaces;
  private final Clock clock;
  private final EraViews eras;
  private final Function<ClientSession, ExclusiveClient> clients;

  /** {@code clients} gives the client that a session-scoped process is told of. */
  public ScopedInstanceResolver(
      ServerRegistry registry,
      SessionStore sessions,
      WorkspaceResolver workspaces,
      Function<ClientSession, ExclusiveClient> clients,
      Clock clock) {
    this.clients = clients;
    this.eras = new EraViews(registry);
    this.clock = clock;
    this.workspaces = workspaces;
    this.registry = registry;
    this.sessions = sessions;
    configChanged();
  }

  public void configChanged() {
    allShared = registry.all().stream().allMatch(ConfiguredServer::isShared);
    bySession.values().forEach(SessionInstances::forgetRetired);
    eras.configChanged();
  }

  @Override
  public boolean needsRoots(RequestContext context, Message request) {
    if (allShared
        || !context.caller().capabilities().has("roots")
        || TOO_EARLY_TO_ASK.contains(request.method())) {
      return false;
    } else if (request.is(ROOTS_CHANGED.method())) {
      return rootsUpToDate.remove(context.session());
    } else if (rootsUpToDate.contains(context.session())) {
      return false;
    } else if (!context.revision().isStateless()) {
      return anyScoped(context.view().servers());
    }
    // Asking costs a stateless client a round trip, so ask only if the answer matters.
    Json name = request.params().get("name");
    boolean mayAsk =
        MAY_ASK_BY_RESULT.contains(request.method()) && !request.params().has("requestState");
    return mayAsk
        && (context.workspace() == null || !context.session().isPerRequest())
        && anyScoped(
            name.isString() ? context.view().candidates(name.text()) : context.view().servers());
  }

  @Override
  public void setRoots(RequestContext context, Json answer) {
    rootsUpToDate.add(context.session());
    roots.merge(context.session(), answer, (known, latest) -> latest.isMissing() ? known : latest);
    // Running servers get the new roots now. If this fails, the next request tries again.
    resolve(context, ROOTS_CHANGED, (view, request) -> {}, reason -> {});
  }

  @Override
  public void resolve(
      RequestContext context,
      Message request,
      BiConsumer<ServerView, Message> then,
      Consumer<String> onFailure) {
    ClientSession session = context.session();
    boolean isScoped = !allShared && anyScoped(context.view().servers());
    ServerView common = eras.viewFor(context.view(), context.revision().isStateless());
    workspaces.resolve(
        session,
        isScoped ? context.workspace() : null,
        isScoped ? roots.getOrDefault(session, Json.MISSING) : Json.MISSING,
        request,
        // A session that has closed during the wait would never release new leases.
        resolved ->
            then.accept(
                isScoped && !session.isClosed() ? viewOf(context, common, resolved) : common,
                resolved.request()),
        onFailure);
  }

  public void catalogChanged(Supervisor server) {
    Optional.ofNullable(registry.get(server.name()))
        .ifPresent(configured -> configured.copyCatalogFrom(server));
  }

  /**
   * Returns a test of whether a session gets its lists from one of these supervisors, and not from
   * another of the same entry. Sessions that share a view share the work.
   */
  public Predicate<ClientSession> servedByAny(Set<Supervisor> servers) {
    Set<Upstream> common = new HashSet<>();
    Set<Supervisor> standIns = new HashSet<>();
    for (Supervisor server : servers) {
      ConfiguredServer configured = registry.get(server.name());
      if (configured != null && configured.isShared()) {
        common.add(configured.primary());
      } else if (configured != null && configured.primary().equals(server)) {
        standIns.add(server);
      }
    }
    IdentityHashMap<ServerView, Boolean> byView = new IdentityHashMap<>();
    return session -> {
      ServerView view = session.view();
      SessionInstances instances = bySession.get(session);
      List<Supervisor> own = instances == null ? List.of() : instances.held().toList();
      return view != null
          && (byView.computeIfAbsent(
                  view, unused -> view.servers().stream().anyMatch(common::contains))
              || own.stream().anyMatch(one -> servers.contains(one) && shows(view, one))
              || standIns.stream()
                  .anyMatch(
                      standIn ->
                          shows(view, standIn)
                              && own.stream().noneMatch(one -> one.name().equals(standIn.name()))));
    };
  }

  private boolean shows(ServerView view, Supervisor instance) {
    ConfiguredServer configured = registry.get(instance.name());
    return configured != null && view.servers().contains(configured.primary());
  }

  private ServerView viewOf(
      RequestContext context, ServerView common, WorkspaceResolver.Resolved resolved) {
    SessionInstances instances = instancesOf(context, resolved.workspace());
    if (instances == null) {
      return common;
    }
    instances.moveTo(
        resolved.workspace(), context.session().isPerRequest() ? Json.MISSING : resolved.roots());
    return instances.viewOf(common);
  }

  private @Nullable SessionInstances instancesOf(
      RequestContext context, @Nullable Workspace workspace) {
    ClientSession session = context.session();
    try {
      // A workspace's processes must outlive the request, so a per-request session cannot hold
      // them.
      ClientSession leaseholder =
          !session.isPerRequest()
              ? session
              : workspace == null
                  ? null
                  : sessions.named(
                      WORKSPACE_SESSION_OWNER, workspace.path().toString(), context.revision());
      if (leaseholder != null && !bySession.containsKey(leaseholder)) {
        SessionInstances instances =
            new SessionInstances(registry, leaseholder == session ? clients.apply(session) : null);
        DisconnectWatcher watcher = DisconnectWatcher.watch(leaseholder, instances, clock);
        bySession.put(leaseholder, instances);
        leaseholder.hold(
            "processes",
            () -> {
              bySession.remove(leaseholder);
              watcher.close(instances.release());
            });
      }
      if (leaseholder != null && leaseholder != session) {
        ClientSession.OpenRequest loan = reason -> {};
        leaseholder.opened(Json.NULL, loan);
        session.hold("loan", () -> leaseholder.ended(loan));
      }
      return bySession.get(leaseholder);
    } catch (SessionStore.Full e) {
      return null;
    }
  }

  private boolean anyScoped(List<Upstream> servers) {
    return servers.stream()
        .map(server -> registry.get(server.name()))
        .anyMatch(configured -> configured != null && !configured.isShared());
  }
}
