package io.mcpvisor.internal.cli.doctor;

import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.secret.SecretStore;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.InheritedVariables;
import io.mcpvisor.internal.settings.SecretMasker;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.transport.stdio.ServerGuard;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Finds where secrets are kept, and which reach a server unasked. */
public final class SecretCheck {
  private SecretCheck() {}

  /**
   * Says which store is in use. Having no key is worth a warning only once there is something to
   * encrypt.
   */
  public static Diagnosis ofStore(SecretStore store) {
    try {
      Optional<String> place = store.encryption().place();
      if (place.isPresent()) {
        store.encryption().prepare(false);
      }
      List<Finding> findings =
          place.isEmpty() && !store.list().isEmpty()
              ? List.of(Finding.warning("plain-secrets", store.describe()))
              : List.of();
      return new Diagnosis(
          "(secrets)",
          place
              .map(holder -> "are encrypted, with a key from " + holder)
              .orElse("are kept in an owner-only file, with no key"),
          findings,
          null);
    } catch (IOException e) {
      return new Diagnosis(
          "(secrets)",
          "cannot be read",
          List.of(
              Finding.fault("secret-store", "The store cannot be used: " + Text.reason(e) + ".")),
          null);
    }
  }

  /**
   * Adds a warning if the server inherits secret-looking variables that its entry does not name.
   */
  public static Diagnosis withInherited(
      Diagnosis found, ServerDefinition server, Map<String, String> environment) {
    if (!(server.endpoint() instanceof Endpoint.Command command)
        || server.settings().get(Setting.DISABLED)) {
      return found;
    }
    Set<String> named = new HashSet<>(List.of(ServerGuard.KEY_VARIABLE, Terminal.TOKEN));
    Stream.of(
            command.env().keySet(),
            command.args(),
            server.variables().keySet(),
            server.settings().get(Setting.ENV_FILTER))
        .forEach(named::addAll);
    List<String> unasked =
        InheritedVariables.of(server.settings(), environment).entrySet().stream()
            .filter(
                variable ->
                    !named.contains(variable.getKey())
                        && SecretMasker.isNamedSecret(variable.getKey(), variable.getValue()))
            .map(Map.Entry::getKey)
            .sorted()
            .toList();
    if (unasked.isEmpty()) {
      return found;
    }
    Finding warning =
        Finding.warning(
            "inherited-secrets",
            "It inherits "
                + String.join(", ", unasked)
                + " from this shell, although its entry does not name "
                + (unasked.size() == 1 ? "that" : "them")
                + ". To pass on only what it needs, add \"envFilter\": [\""
                + InheritedVariables.SYSTEM
                + "\"] and those variables' names.");
    return found.with(Stream.concat(found.findings().stream(), Stream.of(warning)).toList());
  }
}
