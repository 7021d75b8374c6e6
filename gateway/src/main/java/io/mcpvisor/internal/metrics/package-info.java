/** Figures for Prometheus. */
@NullMarked
package io.mcpvisor.internal.metrics;

import org.jspecify.annotations.NullMarked;
