package io.mcpvisor.internal.cli.adopt;

import io.mcpvisor.internal.config.splice.CommandEdit;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.SecretMasker;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Settings;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What happens to one entry.
 *
 * @param edit null if the entry stays unchanged
 * @param reason why the entry stays unchanged, or what else happens to one that is edited
 */
public record EntryChange(Entry entry, Action action, @Nullable CommandEdit edit, String reason) {
  public enum Action {
    ADOPT,
    /** The entry was adopted by an mcpvisor that has since moved. */
    REPAIR,
    RESTORE,
    LEAVE
  }

  static EntryChange left(Entry entry, String reason) {
    return new EntryChange(entry, Action.LEAVE, null, reason);
  }

  /** Returns the command as it is, with secrets masked. */
  public List<String> before() {
    return masked(entry.words());
  }

  /** Returns the command as it will be, with secrets masked. */
  public List<String> after() {
    return edit == null
        ? before()
        : Stream.concat(edit.added().stream(), before().stream().skip(edit.dropped())).toList();
  }

  private List<String> masked(List<String> words) {
    if (words.isEmpty()) {
      return words;
    }
    Endpoint command =
        new Endpoint.Command(words.get(0), words.subList(1, words.size()), entry.env(), null);
    SecretMasker secrets =
        new SecretMasker(new ServerDefinition("", command, Settings.DEFAULTS), Map.of());
    return words.stream().map(secrets::mask).toList();
  }
}
