package io.mcpvisor.internal.transport.http;

import io.mcpvisor.internal.concurrent.DaemonThreads;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.util.Objects;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * Thrown if a request certainly did not reach the server. The message gives the cause and what to
 * do.
 */
public class NotSentException extends IOException {
  public NotSentException(String why, @Nullable Throwable cause) {
    super(why, cause);
  }

  /** Says that this request has got no headers. The connection and the other requests are well. */
  static final class HeadersException extends NotSentException {
    HeadersException(RuntimeException cause) {
      super("the supplier of its headers has thrown " + cause.getClass().getName(), cause);
    }
  }

  static NotSentException refusedByProxy(Origin target, String why) {
    return new NotSentException(
        "its proxy refused to connect to " + target + " (" + why + ")", null);
  }

  /** Explains why no connection came about. */
  static NotSentException notConnected(String where, IOException problem) {
    String why = "the connection to " + where + " failed: " + Text.reason(problem);
    if (problem instanceof UnknownHostException) {
      why = "no host was found for " + where + ". Check \"url\" and the network";
    } else if (causes(problem).anyMatch(SocketTimeoutException.class::isInstance)) {
      why = "the connection to " + where + " timed out";
    } else if (problem instanceof ConnectException) {
      why = "the connection to " + where + " was refused";
    } else if (problem instanceof SSLException) {
      why =
          "TLS with "
              + where
              + " failed: "
              + causes(problem)
                  .reduce((outer, inner) -> inner)
                  .map(Throwable::getMessage)
                  .orElse("")
              + ". If a private authority signed its certificate, name that one's PEM file in \"caFile\"";
    }
    return new NotSentException(why, problem);
  }

  static Stream<Throwable> causes(Throwable problem) {
    return Stream.iterate(problem, Objects::nonNull, Throwable::getCause).limit(10);
  }

  static NotSentException noThread(Throwable cause) {
    return new NotSentException(DaemonThreads.SHORTAGE, cause);
  }
}
