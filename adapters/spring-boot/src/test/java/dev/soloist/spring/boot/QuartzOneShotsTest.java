package dev.soloist.spring.boot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.servers.EtcdServer;
import dev.soloist.servers.PostgresServer;
import dev.soloist.servers.RedisServer;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.quartz.JobBuilder;
import org.quartz.JobDataMap;
import org.quartz.JobDetail;
import org.quartz.JobExecutionContext;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.TriggerBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** Each real store tells a replica's copy of a one-shot from other work with the same time. */
class QuartzOneShotsTest extends BootFixture {

  public static class Mail implements org.quartz.Job {
    @Override
    public void execute(JobExecutionContext context) {
      JobDataMap data = context.getMergedJobDataMap();
      ((Outbox) data.get("outbox")).sent.add(data.getString("to"));
    }
  }

  private static final class Outbox {
    final List<String> sent = new CopyOnWriteArrayList<>();
  }

  private final Outbox outbox = new Outbox();
  private final JobDetail mail =
      JobBuilder.newJob(Mail.class)
          .withIdentity("mail")
          .storeDurably()
          .usingJobData(new JobDataMap(Map.of("outbox", outbox)))
          .build();

  @Test
  void onRedis() throws Exception {
    try (RedisServer redis = RedisServer.launch()) {
      eachRunsOnce(redis.url());
    }
  }

  @Test
  void onPostgres() throws Exception {
    try (PostgresServer postgres = PostgresServer.launch()) {
      eachRunsOnce(postgres.url());
      outbox.sent.clear();
      eachRunsOnce(postgres.advisoryUrl());
    }
  }

  @Test
  void onEtcd() throws Exception {
    try (EtcdServer etcd = EtcdServer.launch()) {
      eachRunsOnce(etcd.url());
    }
  }

  private void eachRunsOnce(String url) throws SchedulerException {
    try (var first = replica(url);
        var second = replica(url)) {
      Scheduler a = first.getBean(Scheduler.class);
      Scheduler b = second.getBean(Scheduler.class);
      Date time = Date.from(Instant.now());
      schedule(a, time, "ann", "bob", "only on a");
      schedule(b, time, "bob", "ann", "only on b");

      eventually(
          () ->
              a.getTriggersOfJob(mail.getKey()).isEmpty()
                  && b.getTriggersOfJob(mail.getKey()).isEmpty());

      assertThat(outbox.sent).containsExactlyInAnyOrder("ann", "bob", "only on a", "only on b");
    }
  }

  private ConfigurableApplicationContext replica(String url) {
    return app().auto("QuartzAuto").start("soloist.url=" + url, "soloist.parameters.timeout=30s");
  }

  private void schedule(Scheduler scheduler, Date time, String... recipients)
      throws SchedulerException {
    scheduler.addJob(mail, true);
    for (String to : recipients) {
      scheduler.scheduleJob(
          TriggerBuilder.newTrigger().forJob(mail).startAt(time).usingJobData("to", to).build());
    }
  }
}
