/**
 * What the gateway does with a client's message, whichever transport brought it. Used on the event
 * loop only.
 */
@NullMarked
package io.mcpvisor.internal.dispatch;

import org.jspecify.annotations.NullMarked;
