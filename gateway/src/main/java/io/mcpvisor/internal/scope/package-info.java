/**
 * The configured servers, and which of their processes belongs to whom. Used on the event loop
 * only.
 */
@NullMarked
package io.mcpvisor.internal.scope;

import org.jspecify.annotations.NullMarked;
