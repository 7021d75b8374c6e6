package io.mcpvisor.internal.access;

import io.mcpvisor.internal.http.Exchange;

/** Some of the gateway's paths. */
@FunctionalInterface
public interface Routes {
  /** Returns whether the path is one of these. If so, the exchange is seen to. */
  boolean serve(Exchange exchange, String path, Grant grant);
}
