package dev.soloist.servers;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;

/** Servers that work together. Stopping, killing and starting the group acts on all of them. */
public abstract class ServerGroup<T extends ServerProcess> implements Server {
  private final List<T> members = new ArrayList<>();

  ServerGroup() {}

  /** Adds the members and introduces them to each other. */
  abstract void form();

  /** Whether the group as a whole serves clients. May throw instead of returning false. */
  abstract boolean isReady();

  /** Forms a new group, and leaves nothing behind if that fails. */
  static <G extends ServerGroup<?>> G launched(G group) {
    try {
      group.form();
      group.start();
      return group;
    } catch (RuntimeException e) {
      group.close();
      throw e;
    }
  }

  final T add(T member) {
    members.add(member);
    return member;
  }

  /** Returns every member, running or not, in a fixed order. */
  public final List<T> members() {
    return List.copyOf(members);
  }

  @Override
  public int port() {
    return members.get(0).port();
  }

  @Override
  public final void start() {
    // A member may need a quorum before it answers, so all start before any is awaited.
    members.forEach(ServerProcess::spawn);
    Wait.until(
        () ->
            members.stream().anyMatch(member -> !member.isRunning())
                || members.stream().allMatch(member -> member.listens(member.log())),
        () -> "not every member listens." + logs());
    members.forEach(ServerProcess::failIfEnded);
    members.forEach(ServerProcess::awaitReady);
    Wait.until(this::isReady, () -> "the group is not ready." + logs());
  }

  @Override
  public final void stop() {
    members.forEach(Server::stop);
  }

  @Override
  public final void kill() {
    members.forEach(Server::kill);
  }

  @Override
  public final void pause() {
    members.stream().filter(ServerProcess::isRunning).forEach(Server::pause);
  }

  @Override
  public final void resume() {
    members.forEach(Server::resume);
  }

  @Override
  public final void close() {
    members.forEach(Server::close);
  }

  final String logs() {
    return members.stream().map(m -> "\nLog of " + m + ":\n" + m.log()).collect(joining());
  }

  static String addresses(List<? extends Server> servers) {
    return servers.stream().map(Server::address).collect(joining(","));
  }
}
