package io.mcpvisor.internal.attach;

import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.settings.ServerDefinition;

/**
 * The parsed arguments of {@code mcpvisor attach}.
 *
 * @param savesCatalog whether the server's last catalog may answer until the server does
 */
public record AttachOptions(
    ServerDefinition server, boolean savesCatalog, boolean lazy, boolean share) {
  /** Parses the arguments. The {@code cli} module implements this, because it defines the flags. */
  @FunctionalInterface
  public interface Parser {
    AttachOptions parse(AttachRequest request) throws ConfigException;
  }
}
