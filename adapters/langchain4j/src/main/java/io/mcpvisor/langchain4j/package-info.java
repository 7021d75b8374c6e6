/** The adapter for LangChain4j. */
@NullMarked
package io.mcpvisor.langchain4j;

import org.jspecify.annotations.NullMarked;
