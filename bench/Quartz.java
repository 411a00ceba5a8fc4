import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.DriverManager;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.HashSet;
import java.util.Properties;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.quartz.*;
import org.quartz.impl.StdSchedulerFactory;

/**
 * Runs triggers on PostgreSQL, for quartz.go. The arguments are the JDBC URL, user, password,
 * batch size, "timers" or "cron", count, step or duration, and slack; times are milliseconds.
 * It prints the first due time, the number of starts, and each one's due time and lateness,
 * in nanoseconds.
 */
public final class Quartz implements Job {
  private record Start(long dueMillis, Instant at) {}

  private static final int EXIT_OVERRAN = 3;
  private static final Queue<Start> starts = new ConcurrentLinkedQueue<>();
  private static CountDownLatch left;

  @Override
  public void execute(JobExecutionContext context) {
    starts.add(new Start(context.getScheduledFireTime().getTime(), Instant.now()));
    left.countDown();
  }

  public static void main(String[] args) {
    try {
      run(args);
      System.exit(0);
    } catch (Exception e) {
      e.printStackTrace();
      System.exit(1); // the scheduler's threads would keep the process alive
    }
  }

  private static void run(String[] args) throws Exception {
    boolean cron = args[4].equals("cron");
    int count = Integer.parseInt(args[5]);
    long millis = Long.parseLong(args[6]);
    left = new CountDownLatch(count);
    try (Connection db = DriverManager.getConnection(args[0], args[1], args[2])) {
      byte[] schema = Job.class.getResourceAsStream("impl/jdbcjobstore/tables_postgres.sql").readAllBytes();
      db.createStatement().execute(new String(schema, StandardCharsets.UTF_8));
      Scheduler scheduler = new StdSchedulerFactory(settings(args)).getScheduler();

      long first = (System.currentTimeMillis() + 3000 + count * 3L / 2 + Long.parseLong(args[7])) / 1000 * 1000;
      Set<Trigger> triggers = new HashSet<>();
      for (int i = 0; i < count; i++) {
        TriggerBuilder<Trigger> b = TriggerBuilder.newTrigger().withIdentity("job-" + i).startAt(new Date(cron ? first : first + i * millis));
        triggers.add(cron ? b.withSchedule(CronScheduleBuilder.cronSchedule("* * * * * ?")).build() : b.build());
      }
      scheduler.scheduleJob(JobBuilder.newJob(Quartz.class).storeDurably().build(), triggers, false);
      db.createStatement().execute("ANALYZE");
      scheduler.start();
      if (first - System.currentTimeMillis() < 200) {
        System.exit(EXIT_OVERRAN);
      }
      if (cron) {
        Thread.sleep(first + millis - System.currentTimeMillis());
      } else {
        left.await(5, TimeUnit.MINUTES);
      }
      scheduler.shutdown(true);
      print(first);
    }
  }

  /** One node without clustering, which locks in memory, is Quartz at its fastest. */
  private static Properties settings(String[] args) {
    int batch = Integer.parseInt(args[3]);
    Properties p = new Properties();
    // Enough for two batches, and no more: each idle thread wakes twice a second.
    p.put("org.quartz.threadPool.threadCount", String.valueOf(Math.max(10, 2 * batch)));
    p.put("org.quartz.scheduler.batchTriggerAcquisitionMaxCount", args[3]);
    // How far ahead each acquisition reads and sorts triggers; the default is 30 s.
    p.put("org.quartz.scheduler.idleWaitTime", "1000");
    p.put("org.quartz.jobStore.class", "org.quartz.impl.jdbcjobstore.JobStoreTX");
    p.put("org.quartz.jobStore.driverDelegateClass", "org.quartz.impl.jdbcjobstore.PostgreSQLDelegate");
    p.put("org.quartz.jobStore.useProperties", "true");
    p.put("org.quartz.jobStore.dataSource", "db");
    p.put("org.quartz.dataSource.db.provider", "hikaricp");
    p.put("org.quartz.dataSource.db.driver", "org.postgresql.Driver");
    p.put("org.quartz.dataSource.db.URL", args[0]);
    p.put("org.quartz.dataSource.db.user", args[1]);
    p.put("org.quartz.dataSource.db.password", args[2]);
    p.put("org.quartz.dataSource.db.maxConnections", "20");
    return p;
  }

  private static void print(long first) {
    StringBuilder out = new StringBuilder().append(first * 1_000_000).append(' ').append(starts.size());
    for (Start s : starts) {
      long late = Duration.between(Instant.ofEpochMilli(s.dueMillis()), s.at()).toNanos();
      out.append('\n').append(s.dueMillis() * 1_000_000).append(' ').append(late);
    }
    System.out.println(out);
  }
}
