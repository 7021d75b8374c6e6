/** Time and ordering as dependencies, so that tests never sleep. */
@NullMarked
package io.mcpvisor.internal.time;

import org.jspecify.annotations.NullMarked;
