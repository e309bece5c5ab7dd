package dev.soloist.etcd;

import dev.soloist.servers.EtcdServer;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.HandlerRegistry;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerMethodDefinition;
import io.grpc.Status;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Makes any etcd answer as releases from 3.4.42, 3.5.28 and 3.6.9 on do with JWT logins. After a
 * change to users they refuse an earlier token for keys and keep-alives, but still grant it leases.
 */
final class StrictLoginProxy extends HandlerRegistry implements AutoCloseable {
  private static final Metadata.Key<String> TOKEN =
      Metadata.Key.of("token", Metadata.ASCII_STRING_MARSHALLER);
  private static final Status OLD_REVISION =
      Status.INVALID_ARGUMENT.withDescription("etcdserver: revision of auth store is old");

  private final Set<String> seen = ConcurrentHashMap.newKeySet();
  private final Set<String> stale = ConcurrentHashMap.newKeySet();
  private final AtomicInteger refusedKeepAlives = new AtomicInteger();
  private final ManagedChannel etcd;
  private final Server server;
  private final String url;

  StrictLoginProxy(EtcdServer target) throws IOException {
    etcd = NettyChannelBuilder.forAddress(target.host(), target.port()).usePlaintext().build();
    server =
        NettyServerBuilder.forAddress(new InetSocketAddress(target.host(), 0))
            .fallbackHandlerRegistry(this)
            .build()
            .start();
    url = target.url().replace(target.address(), target.host() + ":" + server.getPort());
  }

  String url() {
    return url;
  }

  void changeUsers() {
    stale.addAll(seen);
  }

  int refusedKeepAlives() {
    return refusedKeepAlives.get();
  }

  @Override
  public ServerMethodDefinition<?, ?> lookupMethod(String name, String authority) {
    return ServerMethodDefinition.create(
        MethodDescriptor.newBuilder(new Bytes(), new Bytes())
            .setFullMethodName(name)
            .setType(MethodDescriptor.MethodType.UNKNOWN)
            .build(),
        this::answer);
  }

  private ServerCall.Listener<byte[]> answer(ServerCall<byte[], byte[]> call, Metadata headers) {
    String method = call.getMethodDescriptor().getBareMethodName();
    String token = String.valueOf(headers.get(TOKEN));
    seen.add(token);
    if (stale.contains(token) && Set.of("LeaseKeepAlive", "Range", "Txn").contains(method)) {
      refusedKeepAlives.addAndGet("LeaseKeepAlive".equals(method) ? 1 : 0);
      call.close(OLD_REVISION, new Metadata());
      return new ServerCall.Listener<>() {};
    }
    return forward(call, headers);
  }

  private ServerCall.Listener<byte[]> forward(ServerCall<byte[], byte[]> call, Metadata headers) {
    ClientCall<byte[], byte[]> onward =
        etcd.newCall(call.getMethodDescriptor(), CallOptions.DEFAULT);
    onward.start(
        new ClientCall.Listener<>() {
          @Override
          public void onHeaders(Metadata replyHeaders) {
            call.sendHeaders(replyHeaders);
          }

          @Override
          public void onMessage(byte[] reply) {
            call.sendMessage(reply);
          }

          @Override
          public void onClose(Status status, Metadata trailers) {
            call.close(status, trailers);
          }
        },
        headers);
    onward.request(Integer.MAX_VALUE);
    call.request(Integer.MAX_VALUE);
    return new ServerCall.Listener<>() {
      @Override
      public void onMessage(byte[] request) {
        onward.sendMessage(request);
      }

      @Override
      public void onHalfClose() {
        onward.halfClose();
      }
    };
  }

  @Override
  public void close() {
    server.shutdownNow();
    etcd.shutdownNow();
  }

  private static final class Bytes implements MethodDescriptor.Marshaller<byte[]> {
    @Override
    public InputStream stream(byte[] message) {
      return new ByteArrayInputStream(message);
    }

    @Override
    public byte[] parse(InputStream message) {
      try {
        return message.readAllBytes();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
