/** Puts the gateway together, and serves its health and control routes. */
@NullMarked
package io.mcpvisor.internal.gateway;

import org.jspecify.annotations.NullMarked;
