/** A supervised pool of MCP servers. */
@NullMarked
package io.mcpvisor;

import org.jspecify.annotations.NullMarked;
