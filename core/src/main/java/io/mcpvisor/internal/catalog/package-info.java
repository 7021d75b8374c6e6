/** What a server offers. */
@NullMarked
package io.mcpvisor.internal.catalog;

import org.jspecify.annotations.NullMarked;
