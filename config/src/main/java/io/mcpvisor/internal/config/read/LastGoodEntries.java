package io.mcpvisor.internal.config.read;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.Scope;
import io.mcpvisor.internal.config.dialect.VariableExpander;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.Mistake;
import io.mcpvisor.internal.settings.ReplayPolicy;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Decides what each server runs as, so that a wrong edit neither stops it nor loosens it. A server
 * whose entry has become wrong keeps its last good definition, with a {@link Mistake} that denies
 * the calls in doubt. Give it each config in order, from one thread at a time.
 */
public final class LastGoodEntries {
  private record Entry(ServerDefinition server, EntryReview review) {}

  private final Map<String, Entry> lastGood = new HashMap<>();

  /** Returns the definitions that the servers of this config must run as. */
  public List<ServerDefinition> follow(Config config) {
    Map<String, ServerDefinition> running = new LinkedHashMap<>();
    for (ServerDefinition server : config.servers()) {
      EntryReview review = config.reviews().get(server.name());
      running.put(server.name(), review == null ? server : follow(server, review));
    }
    // A filter on the command line leaves out a server whose tags a mistake has hidden.
    config
        .reviews()
        .forEach(
            (name, review) -> {
              Entry good = lastGood.get(name);
              if (good != null && !running.containsKey(name)) {
                newMistake(good, review)
                    .ifPresent(
                        mistake -> running.put(name, keepFilteredOut(good, review, mistake)));
              }
            });
    lastGood.keySet().retainAll(running.keySet());
    return List.copyOf(running.values());
  }

  private ServerDefinition follow(ServerDefinition edited, EntryReview review) {
    Entry good = lastGood.get(edited.name());
    boolean isInvalid = edited.endpoint() instanceof Endpoint.Invalid;
    boolean staysOff = isOff(edited) || (isInvalid && good != null && isOff(good.server));
    // The old process has a secret that has been taken away, or rights that the edit takes away.
    boolean mustEnd =
        (edited.endpoint() instanceof Endpoint.Invalid lacking
                && VariableExpander.isAboutSecret(lacking.problem()))
            || (good != null
                && review.sandbox().isPresent()
                && !review.sandbox().equals(good.review.sandbox()));
    if (good != null && !staysOff && !mustEnd) {
      Optional<String> mistake =
          edited.endpoint() instanceof Endpoint.Invalid invalid
              ? Optional.of(invalid.problem())
              : newMistake(good, review);
      if (mistake.isPresent()) {
        return keep(good, review, mistake.get());
      }
    }
    if (isInvalid) {
      lastGood.remove(edited.name());
      return edited;
    }
    lastGood.put(edited.name(), new Entry(edited, review));
    return isOff(edited) ? edited : guard(edited, review);
  }

  /** Finds a mistake that the edit has made. What was doubtful before holds no edit back. */
  private static Optional<String> newMistake(Entry good, EntryReview review) {
    Settings before = good.review.intended();
    boolean changesRestriction =
        EntryReview.RESTRICTIONS.stream()
            .anyMatch(
                each -> before.has(each) && !before.get(each).equals(review.intended().get(each)));
    return Optional.ofNullable(review.problem())
        .or(() -> firstNew(review.unreadable(), good.review.unreadable()))
        .or(() -> firstNew(review.typos(), good.review.typos()))
        // An unknown key that takes a restriction's place is probably meant as that restriction.
        .or(
            () ->
                firstNew(review.unknownKeys(), good.review.unknownKeys())
                    .filter(unused -> changesRestriction))
        .or(
            () ->
                review.unsetVariables().stream()
                    .filter(good.server.variables()::containsKey)
                    .findFirst()
                    .map(name -> "The variable " + name + " is no longer set. Set it again."));
  }

  private static <K> Optional<String> firstNew(Map<K, String> now, Map<K, String> before) {
    return now.entrySet().stream()
        .filter(each -> !before.containsKey(each.getKey()))
        .map(Map.Entry::getValue)
        .findFirst();
  }

  /** Returns the last good definition, with the restrictions of a wrong edit on top of its own. */
  private static ServerDefinition keep(Entry good, EntryReview edit, String message) {
    Settings before = good.review.intended();
    Set<Setting<?>> inDoubt = new HashSet<>(edit.unreadable().keySet());
    for (Setting<?> setting : EntryReview.RESTRICTIONS) {
      // Readable lists of tools leave no doubt, since each call is checked against them.
      // Dropping a setting restricts nothing, except that a tag may be what admits a caller.
      if (!EntryReview.TOOL_LISTS.contains(setting)
          && (edit.intended().has(setting) || setting.equals(Setting.TAGS))
          && !edit.intended().get(setting).equals(before.get(setting))) {
        inDoubt.add(setting);
      }
    }
    if (before.get(Setting.SCOPE) == Scope.SESSION) {
      inDoubt.remove(Setting.SCOPE); // No scope shares less.
    }
    Mistake earlier = guard(good.server, good.review).settings().mistake();
    if (earlier != null) {
      // What a mistyped restriction denied must not come free through a second mistake.
      inDoubt.addAll(earlier.inDoubt());
      EntryReview.TOOL_LISTS.stream()
          .filter(list -> !edit.intended().get(list).equals(before.get(list)))
          .forEach(inDoubt::add);
    }
    return despite(good.server, new Mistake(message, edit.intended(), inDoubt));
  }

  /** If the tags are in doubt, so is whether this gateway may serve the server at all. */
  private static ServerDefinition keepFilteredOut(Entry good, EntryReview edit, String message) {
    ServerDefinition kept = keep(good, edit, message);
    Set<Setting<?>> inDoubt = new HashSet<>(requireNonNull(kept.settings().mistake()).inDoubt());
    if (inDoubt.contains(Setting.TAGS)) {
      inDoubt.add(Setting.DISABLED);
    }
    return despite(kept, new Mistake(message, edit.intended(), inDoubt));
  }

  /** Guards an accepted entry that has mistyped a list of tools, or the switch that disables it. */
  private static ServerDefinition guard(ServerDefinition server, EntryReview review) {
    Settings intended = review.intended();
    Set<Setting<?>> inDoubt = new HashSet<>(review.unreadable().keySet());
    inDoubt.retainAll(List.of(Setting.ENABLED_TOOLS, Setting.DISABLED_TOOLS, Setting.REPLAY));
    if (!inDoubt.isEmpty()) {
      String message = requireNonNull(review.unreadable().get(inDoubt.iterator().next()));
      return despite(server, new Mistake(message, intended, inDoubt));
    }
    boolean isOff = intended.get(Setting.DISABLED);
    boolean restrictsMore =
        isOff
            || EntryReview.TOOL_LISTS.stream()
                .anyMatch(list -> !intended.get(list).equals(server.settings().get(list)));
    if (!restrictsMore || review.typos().isEmpty()) {
      return server;
    }
    String message = String.join(" ", review.typos().values());
    return despite(
        server, new Mistake(message, intended, isOff ? Set.of(Setting.DISABLED) : Set.of()));
  }

  private static ServerDefinition despite(ServerDefinition server, Mistake mistake) {
    Settings settings = server.settings().despite(mistake);
    return server.with(
        mistake.inDoubt().contains(Setting.REPLAY)
            ? settings.with(Setting.REPLAY, ReplayPolicy.NEVER)
            : settings);
  }

  private static boolean isOff(ServerDefinition server) {
    return server.settings().get(Setting.DISABLED);
  }
}
