/** Users' files in, server definitions and diagnostics out. */
@NullMarked
package io.mcpvisor.internal.config;

import org.jspecify.annotations.NullMarked;
