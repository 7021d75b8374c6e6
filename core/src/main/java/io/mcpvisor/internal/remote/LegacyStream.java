package io.mcpvisor.internal.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mcpvisor.internal.link.Link;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.time.Clock;
import java.io.IOException;
import java.net.URI;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The one stream of HTTP with SSE: it names where to post, and carries every reply. */
final class LegacyStream extends Errand {
  /** The stream of a newer server opens just as well, and then says nothing. */
  private static final long ENDPOINT_MILLIS = 5000;

  /** Null if the server turns out not to speak this transport. */
  final CompletableFuture<@Nullable URI> endpoint = new CompletableFuture<>();

  LegacyStream(RemoteLink link) {
    super(link);
  }

  @Override
  void perform() throws IOException, InterruptedException {
    try {
      EventStream stream = link.newEventStream();
      Response response = get(stream);
      link.obeyRetryAfter(response);
      if (response.isSuccess()) {
        read(stream, response);
      } else if (response.refusesToken()) {
        link.dieUnauthorized(Refusal.read(response));
      } else if (response.status() == 429 || response.status() >= 500) {
        link.die(Refusal.read(response).describe());
      }
    } catch (Unreachable e) {
      link.die(Text.reason(e));
    } finally {
      endpoint.complete(null);
    }
  }

  private void read(EventStream stream, Response response) throws Unreachable {
    Inbound inbound = new Inbound(link, Link.UNRELATED, reply -> {});
    Clock.Timer patience =
        link.launcher.clock.schedule(
            ENDPOINT_MILLIS,
            () -> {
              if (endpoint.complete(null)) {
                abort();
              }
            });
    try {
      stream.read(
          response.body(),
          new EventStream.Listener() {
            @Override
            public void event(String name, byte[] data) throws Unreachable {
              if (name.equals("endpoint")) {
                endpoint.complete(
                    Requests.resolve(response.url(), new String(data, UTF_8).strip()));
              }
              inbound.event(name, data);
            }

            @Override
            public void dropped(String head, String tail, boolean tooLong) {
              inbound.dropped(head, tail, tooLong);
            }
          });
    } catch (Unreachable e) {
      throw e;
    } catch (IOException e) {
      // A cut and an orderly end are the same here: the session was this stream.
    } finally {
      patience.cancel();
    }
    if (endpoint.getNow(null) != null && !isAborted()) {
      link.die("its event stream ended");
    }
  }
}
