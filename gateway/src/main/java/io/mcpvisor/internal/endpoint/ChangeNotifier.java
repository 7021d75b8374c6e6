package io.mcpvisor.internal.endpoint;

import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.config.filter.TagFilter;
import io.mcpvisor.internal.dispatch.ClientSession;
import io.mcpvisor.internal.dispatch.Dispatcher;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.registry.ScopedInstanceResolver;
import io.mcpvisor.internal.routing.CatalogWaiter;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.session.SessionStore;
import io.mcpvisor.internal.supervision.Supervisor;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells clients that a list has changed, and wakes the requests that wait for a server's lists.
 * Changes that come close together are announced as one, and only to the clients that can see one
 * of them. It runs on the event loop.
 */
public final class ChangeNotifier {
  /** The changes that one kind of notification has yet to announce. */
  private static final class Pending {
    final Set<Supervisor> servers = new HashSet<>();
    final Set<ServerView> views = Collections.newSetFromMap(new IdentityHashMap<>());
    final Set<ClientSession> sessions = new HashSet<>();
  }

  private final SessionStore sessions;
  private final ViewResolver views;
  private final ScopedInstanceResolver instances;
  private final Dispatcher dispatcher;
  private final CatalogWaiter catalogWaiter;
  private final NoticePacer pacer;
  private final Map<ListKind, Pending> pending = new EnumMap<>(ListKind.class);

  ChangeNotifier(
      SessionStore sessions,
      ViewResolver views,
      ScopedInstanceResolver instances,
      Dispatcher dispatcher,
      CatalogWaiter catalogWaiter,
      Clock loop) {
    this.sessions = sessions;
    this.views = views;
    this.instances = instances;
    this.dispatcher = dispatcher;
    this.catalogWaiter = catalogWaiter;
    this.pacer = new NoticePacer(loop, this::announce);
  }

  /** Runs a change of the registry, and notifies each client whose view then lists other things. */
  public void changeConfig(Map<String, TagFilter> presets, Runnable change) {
    announce(); // A waiting notice names supervisors that the change may replace.
    IdentityHashMap<ServerView, ViewContents> before = new IdentityHashMap<>();
    Stream.concat(
            sessions.all().stream().flatMap(session -> Stream.ofNullable(session.view())),
            dispatcher.listeningViews())
        .forEach(view -> before.computeIfAbsent(view, ViewContents::of));
    change.run();
    views.configChanged(presets);
    instances.configChanged();
    before.forEach(
        (view, contents) ->
            contents
                .differences(ViewContents.of(view))
                .forEach(kind -> pending(kind).views.add(view)));
    // A session's next request may replace its view, so the session itself is noted.
    for (Pending changes : pending.values()) {
      sessions.all().stream()
          .filter(session -> changes.views.contains(session.view()))
          .forEach(changes.sessions::add);
    }
    catalogWaiter.recheck();
  }

  public void stateChanged(String server) {
    catalogWaiter.recheck(server);
  }

  public void catalogChanged(Supervisor server, Set<ListKind> lists) {
    instances.catalogChanged(server);
    lists.forEach(kind -> pending(kind).servers.add(server));
    catalogWaiter.recheck(server.name());
  }

  /**
   * Sends a shared server's notification that belongs to no call to each client whose URL has only
   * that server. A token's client gets none, as it gets nothing that a server prints. Returns
   * whether there is such a client.
   */
  public boolean broadcast(Supervisor server, Message notification) {
    List<ClientSession> receivers =
        sessions.all().stream()
            .filter(
                session ->
                    session.claims().principal().trusted() && hasOnly(session.view(), server))
            .toList();
    receivers.forEach(session -> session.push(notification));
    return !receivers.isEmpty();
  }

  private static boolean hasOnly(@Nullable ServerView view, Supervisor server) {
    Upstream only = view == null ? null : view.onlyServer();
    return only != null && only.name().equals(server.name());
  }

  private Pending pending(ListKind kind) {
    pacer.request();
    // Templates have no notification of their own.
    ListKind announced = kind == ListKind.TEMPLATES ? ListKind.RESOURCES : kind;
    return pending.computeIfAbsent(announced, unused -> new Pending());
  }

  private void announce() {
    Map<ListKind, Pending> due = new EnumMap<>(pending);
    pending.clear();
    due.forEach(this::announce);
  }

  private void announce(ListKind kind, Pending changes) {
    IdentityHashMap<ServerView, Boolean> byView = new IdentityHashMap<>();
    Function<ServerView, Boolean> isAffected =
        view ->
            changes.views.contains(view) || !Collections.disjoint(changes.servers, view.servers());
    // A needless notice would make a client that searches read its list again, and perhaps lose its
    // prompt cache.
    Predicate<@Nullable ServerView> mayDiffer =
        view -> kind != ListKind.TOOLS || view == null || view.listsServersTools();
    dispatcher.announce(
        view ->
            (mayDiffer.test(view) || changes.views.contains(view))
                && byView.computeIfAbsent(view, isAffected),
        kind);
    sessions.all().stream()
        .filter(instances.servedByAny(changes.servers).or(changes.sessions::contains))
        .filter(session -> mayDiffer.test(session.view()) || changes.sessions.contains(session))
        .forEach(session -> session.announce(kind.changeNotification()));
  }
}
