package dev.soloist.redis;

/** A source of connections to one server. */
interface Connections extends AutoCloseable {

  /** Lends a connection whose replies have a time limit, or throws a JedisException. */
  Link borrow();

  /** Drops the idle connections, after one of them turned out to be dead. */
  void forgetIdle();

  @Override
  void close();
}
