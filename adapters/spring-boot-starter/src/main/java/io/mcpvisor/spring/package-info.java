/** The Spring Boot starter. */
@NullMarked
package io.mcpvisor.spring;

import org.jspecify.annotations.NullMarked;
