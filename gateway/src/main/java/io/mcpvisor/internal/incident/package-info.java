/** What went wrong with each server and for how long, and who is told. */
@NullMarked
package io.mcpvisor.internal.incident;

import org.jspecify.annotations.NullMarked;
