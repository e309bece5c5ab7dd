package dev.soloist.jobrunr;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import org.jobrunr.jobs.JobDetails;
import org.jobrunr.scheduling.exceptions.JobNotFoundException;
import org.jobrunr.utils.JobUtils;
import org.jspecify.annotations.Nullable;

/** The method that JobRunr calls for a job, and the class of the object that it is called on. */
record JobTarget(Class<?> type, Method method) {

  /**
   * Looks the job up as JobRunr's runners do, without the application's container. Returns null if
   * it does not exist, which JobRunr then finds and reports itself.
   */
  static @Nullable JobTarget declaredBy(JobDetails job) {
    try {
      Class<?> type = JobUtils.getJobClass(job);
      if (!job.hasStaticFieldName()) {
        return new JobTarget(type, JobUtils.getJobMethod(type, job));
      }
      Field field = type.getDeclaredField(job.getStaticFieldName());
      Object receiver = field.trySetAccessible() ? field.get(null) : null;
      return new JobTarget(
          receiver == null ? field.getType() : receiver.getClass(),
          JobUtils.getJobMethod(field.getType(), job));
    } catch (JobNotFoundException | ReflectiveOperationException e) {
      return null;
    }
  }
}
