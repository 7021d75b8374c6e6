package io.mcpvisor.internal.config.setup;

import io.mcpvisor.internal.config.dialect.EntryKeys;
import io.mcpvisor.internal.config.dialect.KeyAliases;
import io.mcpvisor.internal.config.dialect.UnknownKeys;
import io.mcpvisor.internal.config.dialect.UnsetVariables;
import io.mcpvisor.internal.config.file.ConfigNode;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.text.Text;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites a client's entry so that it means the same in mcpvisor's config, and notes the changes.
 */
final class ImportedEntry {
  private final ImportSource source;
  private final List<String> notes = new ArrayList<>();
  private ConfigNode entry;

  ImportedEntry(String name, ConfigNode original, ImportSource source) {
    this.source = source;
    Map<String, ConfigNode> kept = new LinkedHashMap<>(original.membersOrNone());
    kept.keySet().retainAll(EntryKeys.ALL);
    entry = original.asObject(kept);
    if (!source.reader().hasUnsetVariable(original)) {
      // Without this key, the gateway reports a variable that becomes unset later.
      entry = entry.with(UnsetVariables.KEY, null);
    }
    makeFilesAbsolute();
    if (entry.get("scope") == null) {
      placeProcess(source.projectOf(original));
    }
    limitVariables(name);
    if (source.isOfAClient()) {
      Stream<ConfigNode> own = Stream.ofNullable(entry.get("tags")).flatMap(KeyAliases::names);
      set(
          "tags",
          entry.asList(Stream.concat(own, Stream.of(entry.asText(ImportPlan.TAG))).toList()));
    }
    noteGuards(name, original);
  }

  ConfigNode node() {
    return entry;
  }

  List<String> notes() {
    return notes;
  }

  private void makeFilesAbsolute() {
    UnaryOperator<String> absolute =
        path ->
            path.matches("[~$/\\\\].*|.:.*")
                ? path
                : source.reader().folder() + File.separator + path;
    ConfigNode envFile = entry.get("envFile");
    set("envFile", envFile == null ? null : envFile.rewrite(absolute));
    entry =
        entry.rewrite(
            text ->
                Pattern.compile("(?<=\\$\\{file:)[^}]+")
                    .matcher(text)
                    .replaceAll(path -> Matcher.quoteReplacement(absolute.apply(path.group()))));
  }

  /** Picks the folder and the scope. A project's server keeps that project's folder. */
  private void placeProcess(@Nullable Path project) {
    // 1MCP already resolves a relative path against the gateway's folder.
    Optional<String> needsFolder = source.isOneMcp() ? Optional.empty() : ServerNeeds.folder(entry);
    Optional<String> keepsState = ServerNeeds.state(entry);
    boolean namesWorkspace = entry.toJson().toString().contains("${workspaceFolder");
    if (project != null) {
      entry =
          entry.rewrite(
              text ->
                  text.replace("${workspaceFolder}", project.toString())
                      .replace(
                          "${workspaceFolderBasename}", String.valueOf(project.getFileName())));
      String cwd = entry.textOf("cwd");
      if (needsFolder.isPresent() && !cwd.matches("[~$/\\\\].*|.:.*")) {
        set("cwd", entry.asText(project + (cwd.isEmpty() ? "" : File.separator + cwd)));
        notes.add("runs in " + project + ", since " + needsFolder.get());
      }
    } else if (needsFolder.isPresent() || namesWorkspace) {
      String cwd = entry.textOf("cwd");
      if (!cwd.isEmpty() && !cwd.matches("[~$%/\\\\].*|.:.*")) {
        set("cwd", entry.asText("${workspaceFolder}/" + cwd));
      }
      if (keepsState.isEmpty()) {
        setScope("workspace", needsFolder.orElse("it names the client's folder"));
      }
    }
    keepsState.ifPresent(reason -> setScope("session", reason));
  }

  private void setScope(String scope, String reason) {
    set("scope", entry.asText(scope));
    notes.add("has the " + scope + " scope, since " + reason);
  }

  /**
   * Keeps the user's secrets from a server. It inherits no more than from its client, and mostly
   * less.
   */
  private void limitVariables(String name) {
    if (entry.get("command") == null
        || entry.get("inheritParentEnv") != null
        || entry.get("envFilter") != null) {
      return;
    }
    Settings limits = source.dialect().client().map(VariableLimits::of).orElse(Settings.DEFAULTS);
    if (limits.has(Setting.INHERIT_PARENT_ENV)) {
      set("inheritParentEnv", entry.asFlag(false));
    } else {
      List<String> filter = VariableLimits.filterFor(name, entry, limits, source.environment());
      set("envFilter", entry.asList(filter.stream().map(entry::asText).toList()));
    }
  }

  private void noteGuards(String name, ConfigNode original) {
    List<String> dropped = UnknownKeys.unhonoured(original);
    if (!dropped.isEmpty()) {
      notes.add(
          "lacks "
              + String.join(", ", dropped.stream().map(Text::quoted).toList())
              + ", which mcpvisor does not honour");
    }
    Optional<String> rule = source.ruleNaming(name);
    if (source.reader().define(name, original).settings().get(Setting.DISABLED)) {
      notes.add("is disabled, as in its client");
    } else if (source.getsEveryServer() && (rule.isPresent() || !dropped.isEmpty())) {
      set("disabled", entry.asFlag(true));
      notes.add("is disabled, or its client would reach it through the gateway, past its rules");
    } else {
      rule.ifPresent(reason -> notes.add("will stay in its client too, since " + reason));
    }
  }

  private void set(String key, @Nullable ConfigNode value) {
    entry = entry.with(key, value);
  }
}
