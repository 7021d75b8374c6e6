package io.mcpvisor.internal.config.read;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.mcpvisor.internal.config.dialect.SecretSource;
import io.mcpvisor.internal.config.file.ConfigException;
import java.util.Map;

/**
 * Reads a running gateway's file again. A mistake in the gateway's own settings, or in its presets,
 * is only noted as the config's problem, so that it holds back no restriction of a server.
 */
public final class ConfigRereader {
  private final Map<String, String> environment;
  private final SecretSource secrets;

  @GuardedBy("this")
  private Config last;

  public ConfigRereader(Config first, Map<String, String> environment, SecretSource secrets) {
    this.secrets = secrets;
    this.last = first;
    this.environment = environment;
  }

  public synchronized Config read() throws ConfigException {
    ConfigReader reader = new ConfigReader(last.file(), environment, null, secrets);
    Config next = reader.config(last.presets());
    if (!next.reviews().keySet().containsAll(last.reviews().keySet())) {
      reader.refuseMistypedList();
    }
    last = next;
    return next;
  }
}
