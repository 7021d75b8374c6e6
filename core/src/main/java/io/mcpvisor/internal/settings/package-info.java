/** What there is to know about a server before it starts. */
@NullMarked
package io.mcpvisor.internal.settings;

import org.jspecify.annotations.NullMarked;
