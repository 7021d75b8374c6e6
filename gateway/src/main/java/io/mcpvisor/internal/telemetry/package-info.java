/**
 * Spans and metrics for OpenTelemetry. No class here is loaded unless its variables ask for that.
 */
@NullMarked
package io.mcpvisor.internal.telemetry;

import org.jspecify.annotations.NullMarked;
