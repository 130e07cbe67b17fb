package dimid.hadoop;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.InvalidJobConfException;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.apache.hadoop.mapreduce.RecordWriter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Progressable;

/**
 * Loads a job's output through dimid: completely and once, or not at all. It serves both the
 * mapreduce and the mapred API.
 *
 * <p>Each task pipes its records to {@code dimid load --prepare}, and saves the resulting part as
 * its output file. Hadoop drops the files of failed and speculative attempts, and the job's commit
 * hands the others to {@code dimid publish}.
 *
 * <p>A key or value may be a {@link DimidRecord}, a {@code DBWritable}, a {@code Text} of
 * tab-separated fields, one plain value, or null.
 */
public class DimidOutputFormat<K, V> extends FileOutputFormat<K, V>
    implements org.apache.hadoop.mapred.OutputFormat<K, V> {
  private static final String MAPRED_COMMITTER = "mapred.output.committer.class";

  /**
   * Upserts the records into one table.
   *
   * @param id names the load, as in {@code orders/2027-01-02}, so that it is not applied twice
   * @param fields the names of each record's values
   */
  public static void setTable(Configuration conf, String id, String table, String... fields) {
    setId(conf, id);
    conf.set(Settings.TABLE, table);
    conf.setStrings(Settings.COLUMNS, fields);
  }

  /**
   * Loads the records as these job files of {@code dimid load} say, all in one transaction. With
   * more than one, each record is a {@link DimidRecord} that names its file.
   *
   * @param jobFiles paths as a task sees them, such as the names of files shipped with -files
   */
  public static void setJobFiles(Configuration conf, String id, String... jobFiles) {
    setId(conf, id);
    conf.setStrings(Settings.JOBS, jobFiles);
  }

  private static void setId(Configuration conf, String id) {
    conf.set(Settings.ID, id);
    conf.set(MAPRED_COMMITTER, Publisher.MapredCommitter.class.getName());
  }

  @Override
  public void checkOutputSpecs(JobContext job) throws IOException {
    new Settings(job.getConfiguration()).complete();
    super.checkOutputSpecs(job);
  }

  @Override
  public RecordWriter<K, V> getRecordWriter(TaskAttemptContext task) throws IOException {
    return new PartWriter<>(
        task.getConfiguration(),
        getDefaultWorkFile(task, ""),
        task,
        (name, count) -> task.getCounter(PartWriter.COUNTERS, name).increment(count));
  }

  @Override
  public OutputCommitter getOutputCommitter(TaskAttemptContext task) throws IOException {
    return new Publisher.MapreduceCommitter(getOutputPath(task), task);
  }

  /** In this API the committer is a setting of the job, and it is too late to change it. */
  @Override
  public void checkOutputSpecs(FileSystem ignored, JobConf job) throws IOException {
    new Settings(job).complete();
    if (!(job.getOutputCommitter() instanceof Publisher.MapredCommitter)) {
      throw new InvalidJobConfException(
          "nothing would publish the parts: call setTable or setJobFiles, or set "
              + (MAPRED_COMMITTER + " to " + Publisher.MapredCommitter.class.getName()));
    }
    new org.apache.hadoop.mapred.TextOutputFormat<K, V>().checkOutputSpecs(ignored, job);
  }

  @Override
  public org.apache.hadoop.mapred.RecordWriter<K, V> getRecordWriter(
      FileSystem ignored, JobConf job, String name, Progressable progress) throws IOException {
    Path file = org.apache.hadoop.mapred.FileOutputFormat.getTaskOutputPath(job, name);
    Reporter reporter = progress instanceof Reporter ? (Reporter) progress : Reporter.NULL;
    return new PartWriter<>(
        job,
        file,
        progress,
        (counter, count) -> reporter.incrCounter(PartWriter.COUNTERS, counter, count));
  }
}
