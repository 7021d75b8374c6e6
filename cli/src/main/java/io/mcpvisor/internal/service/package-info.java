/** The files and commands with which each system keeps the gateway running. */
@NullMarked
package io.mcpvisor.internal.service;

import org.jspecify.annotations.NullMarked;
