/** What is done with a client's message, whichever transport brought it. Used on one loop only. */
@NullMarked
package io.mcpvisor.internal.dispatch;

import org.jspecify.annotations.NullMarked;
