package dev.soloist.postgres;

import dev.soloist.LockStoreException;
import java.sql.SQLException;

/**
 * Runs one of the shipped scripts when a query finds its objects missing.
 *
 * @param file the script
 * @param lack says, for messages, what is missing without it
 */
record Installer(Config config, String file, String lack) {
  interface Query<T> {
    T run() throws SQLException;
  }

  <T> T run(Link link, Query<T> query) throws SQLException {
    try {
      return query.run();
    } catch (SQLException e) {
      if (!Errors.isMissingObject(e)) {
        throw e;
      }
      if (!config.createSchema()) {
        throw missing("createSchema is off", e);
      }
      return installAndRun(link, query);
    }
  }

  private <T> T installAndRun(Link link, Query<T> query) throws SQLException {
    try {
      link.script(
          "set local lock_timeout = "
              + config.lockWaitMillis()
              + ";\n"
              + config.schema().sql(file));
    } catch (SQLException e) {
      if (Errors.isDisconnect(e)
          || Errors.isBlocked(e)
          || Errors.isReadOnly(e)
          || Errors.state(e).equals(Errors.UNREADABLE)) {
        throw e;
      }
      // A replica under another role may have been first, and owns the objects.
      try {
        return query.run();
      } catch (SQLException again) {
        if (Errors.isMissingObject(again)) {
          throw missing("what is missing cannot be created (" + Errors.reason(e) + ")", e);
        }
        throw again;
      }
    }
    return query.run();
  }

  private LockStoreException missing(String why, SQLException cause) {
    return Errors.refused(
        config,
        ("%s, and %s. Have an operator run dev/soloist/postgres/%s from the"
                + " soloist-postgres jar; no restart is needed")
            .formatted(lack, why, file),
        cause);
  }
}
