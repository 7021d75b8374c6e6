package io.mcpvisor.internal.transport.http;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.net.IDN;
import java.net.Socket;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.List;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SNIServerName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.StandardConstants;
import org.apache.hc.client5.http.ssl.DefaultHostnameVerifier;
import org.apache.hc.client5.http.ssl.TlsSocketStrategy;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.jspecify.annotations.Nullable;

/**
 * Makes the library's TLS handshakes. The system's store is slow to read, so it is used only once a
 * certificate has been refused without it. Thread-safe.
 */
final class TlsStrategy implements TlsSocketStrategy {
  private final RemoteLauncher launcher;
  private final @Nullable Path caFile;
  private final @Nullable SSLContext own;
  private volatile boolean trustsSystem;

  TlsStrategy(RemoteLauncher launcher, @Nullable Path caFile, @Nullable SSLContext own) {
    this.own = own;
    this.launcher = launcher;
    this.caFile = caFile;
  }

  boolean trustsSystem() {
    return trustsSystem;
  }

  @Override
  public SSLSocket upgrade(
      Socket socket, String target, int port, Object attachment, HttpContext context)
      throws IOException {
    boolean withSystem = trustsSystem;
    String host = IDN.toASCII(target).replaceFirst("\\.$", "");
    try {
      return handshake(
          socket,
          host,
          port,
          own != null ? own : launcher.trustStores().context(caFile, withSystem));
    } catch (IOException e) {
      if (own == null
          && NotSentException.causes(e).anyMatch(CertificateException.class::isInstance)) {
        trustsSystem = true;
        if (withSystem) {
          launcher.trustStores().systemRefused();
        }
      }
      OutboundExchange.of(context).tlsFailed(e);
      throw e;
    }
  }

  private static SSLSocket handshake(Socket below, String host, int port, SSLContext context)
      throws IOException {
    // The library's own strategy leaves the socket below open. Behind a proxy with TLS, closing a
    // connection would then block, or fail to wake its reader.
    SSLSocket socket = (SSLSocket) context.getSocketFactory().createSocket(below, host, port, true);
    // By itself, Java sends no name that has an underscore or lacks a dot.
    if (!host.matches("[\\d.]+|.*:.*")) {
      SSLParameters parameters = socket.getSSLParameters();
      parameters.setServerNames(List.of(serverName(host)));
      socket.setSSLParameters(parameters);
    }
    socket.startHandshake();
    // The library checks the host's name, because Java's check refuses every underscore.
    new DefaultHostnameVerifier()
        .verify(host, (X509Certificate) socket.getSession().getPeerCertificates()[0]);
    return socket;
  }

  private static SNIServerName serverName(String host) {
    try {
      return new SNIHostName(host);
    } catch (IllegalArgumentException e) {
      return new SNIServerName(StandardConstants.SNI_HOST_NAME, host.getBytes(US_ASCII)) {};
    }
  }
}
