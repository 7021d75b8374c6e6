/** Text for people: amounts with units, and outside text made safe to show. */
@NullMarked
package io.mcpvisor.internal.text;

import org.jspecify.annotations.NullMarked;
