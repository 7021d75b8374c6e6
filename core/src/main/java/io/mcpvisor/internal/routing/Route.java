package io.mcpvisor.internal.routing;

import io.mcpvisor.internal.supervision.Supervisor;

/** A server, and the name or URI under which it knows something. */
public record Route(Supervisor server, String name) {}
