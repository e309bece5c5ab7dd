package dev.soloist.bench;

import com.zaxxer.hikari.HikariDataSource;
import dev.soloist.Locker;
import dev.soloist.servers.PostgresServer;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.util.List;
import net.javacrumbs.shedlock.provider.jdbctemplate.JdbcTemplateLockProvider;
import org.springframework.core.io.ClassPathResource;
import org.springframework.integration.jdbc.lock.DefaultLockRepository;
import org.springframework.integration.jdbc.lock.JdbcLockRegistry;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

final class PostgresContenders {
  private PostgresContenders() {}

  static List<Contender> all(Resources open) {
    PostgresServer postgres = open.add(PostgresServer.builder().fsync(true).launch());
    HikariDataSource pool = open.add(new HikariDataSource());
    pool.setJdbcUrl(postgres.jdbcUrl());
    JdbcTemplate jdbc = new JdbcTemplate(pool);
    jdbc.execute(
        "CREATE TABLE shedlock (name varchar(64) PRIMARY KEY, lock_until timestamp NOT NULL,"
            + " locked_at timestamp NOT NULL, locked_by varchar(255) NOT NULL)");
    return List.of(
        new Contender(
            "Floor: two SELECT 1",
            lock ->
                () -> {
                  try (Connection connection = pool.getConnection();
                      PreparedStatement select = connection.prepareStatement("SELECT 1")) {
                    select.execute();
                    select.execute();
                  }
                }),
        Contender.soloist("Soloist, leases", open.add(Locker.open(postgres.url()))),
        Contender.soloist(
            "Soloist, advisory",
            open.add(Locker.open(postgres.advisoryUrl() + "?namespace=advisory"))),
        Contender.shedLock(
            "ShedLock, usingDbTime",
            new JdbcTemplateLockProvider(
                JdbcTemplateLockProvider.Configuration.builder()
                    .withJdbcTemplate(jdbc)
                    .usingDbTime()
                    .build())),
        Contender.of("Spring Integration", registry(pool)::obtain));
  }

  private static JdbcLockRegistry registry(HikariDataSource pool) {
    new ResourceDatabasePopulator(
            new ClassPathResource("org/springframework/integration/jdbc/schema-postgresql.sql"))
        .execute(pool);
    DefaultLockRepository repository = new DefaultLockRepository(pool);
    repository.setTransactionManager(new DataSourceTransactionManager(pool));
    repository.afterPropertiesSet();
    repository.afterSingletonsInstantiated();
    return new JdbcLockRegistry(repository, Contender.LEASE);
  }
}
