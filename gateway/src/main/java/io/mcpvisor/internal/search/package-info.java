/** Ranks tools for a query: by their words, and with an optional model by their meaning. */
@NullMarked
package io.mcpvisor.internal.search;

import org.jspecify.annotations.NullMarked;
