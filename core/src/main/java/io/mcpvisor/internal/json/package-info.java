/** JSON values that keep the bytes they were read from. */
@NullMarked
package io.mcpvisor.internal.json;

import org.jspecify.annotations.NullMarked;
