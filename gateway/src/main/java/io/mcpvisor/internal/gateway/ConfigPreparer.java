package io.mcpvisor.internal.gateway;

import io.mcpvisor.internal.config.read.Config;
import io.mcpvisor.internal.config.read.LastGoodEntries;
import io.mcpvisor.internal.config.read.SelfReferenceCheck;
import io.mcpvisor.internal.pin.PinStore;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.storage.Log;
import java.util.List;

/** Does the part of following a config that needs the disk. {@link ConfigApplier} does the rest. */
record ConfigPreparer(
    InstanceLock instanceLock,
    boolean attachOnly,
    PinStore pins,
    LastGoodEntries lastGood,
    Log log) {

  /** Returns the servers to run. Blocks. */
  List<ServerDefinition> prepare(Config next) {
    // The event loop must find the pins loaded.
    next.servers().forEach(server -> pins.of(server, false));
    if (!attachOnly) {
      new ServedRules(instanceLock.home().servedRules()).save(next, log::warn);
    }
    return lastGood.follow(next.withServers(withoutSelfReferences(next)));
  }

  private List<ServerDefinition> withoutSelfReferences(Config from) {
    Endpoint selfReference =
        new Endpoint.Invalid(
            "it leads to this gateway itself. Remove its entry from " + from.file());
    int port = instanceLock.forClients().port();
    return from.servers().stream()
        .map(
            server ->
                SelfReferenceCheck.isNamedBy(server.endpoint(), port)
                    ? server.at(selfReference)
                    : server)
        .toList();
  }
}
