/** The merged catalog, and the way from a client's name to a server's. Used on one loop only. */
@NullMarked
package io.mcpvisor.internal.routing;

import org.jspecify.annotations.NullMarked;
