package dimid.hadoop;

import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.JobStatus;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.output.FileOutputCommitter;

/**
 * The job's commit: Hadoop gathers the files of the attempts that won, and dimid writes them.
 *
 * <p>If this process dies while it feeds dimid, the parts' numbers show that some are missing. If
 * it dies later, the load may commit although the job fails, and the id makes a rerun harmless.
 */
public final class Publisher {
  private final Settings settings;
  private final Path folder;
  private final FileSystem files;

  private Publisher(Configuration conf) throws IOException {
    settings = new Settings(conf);
    folder = settings.output();
    files = folder.getFileSystem(conf);
  }

  private void publish() throws IOException {
    FileStatus[] parts = files.listStatus(folder, path -> !path.getName().matches("[_.].*"));
    Arrays.sort(parts);
    byte[] bytes = new byte[1 << 16];
    try (Command dimid = new Command(new ProcessBuilder(settings.publish()), System.err::println)) {
      for (FileStatus part : parts) {
        try (InputStream in = files.open(part.getPath())) {
          for (int size; (size = in.read(bytes)) > 0; ) {
            dimid.write(bytes, size);
          }
        }
      }
      dimid.endInput();
      dimid.finish(System.err, () -> {});
    } catch (IOException failure) {
      files.delete(new Path(folder, FileOutputCommitter.SUCCEEDED_FILE_NAME), false);
      throw failure;
    }
    dropScratch();
  }

  private void dropScratch() throws IOException {
    if (settings.outputIsScratch()) {
      files.delete(folder, true);
    }
  }

  static final class MapreduceCommitter extends FileOutputCommitter {
    MapreduceCommitter(Path output, TaskAttemptContext task) throws IOException {
      super(output, task);
    }

    @Override
    public void commitJob(JobContext job) throws IOException {
      super.commitJob(job);
      new Publisher(job.getConfiguration()).publish();
    }

    @Override
    public void abortJob(JobContext job, JobStatus.State state) throws IOException {
      super.abortJob(job, state);
      new Publisher(job.getConfiguration()).dropScratch();
    }
  }

  /** Public only because Hadoop makes it by name. */
  public static final class MapredCommitter extends org.apache.hadoop.mapred.FileOutputCommitter {
    @Override
    public void commitJob(org.apache.hadoop.mapred.JobContext job) throws IOException {
      super.commitJob(job);
      new Publisher(job.getConfiguration()).publish();
    }

    @Override
    public void abortJob(org.apache.hadoop.mapred.JobContext job, int state) throws IOException {
      super.abortJob(job, state);
      new Publisher(job.getConfiguration()).dropScratch();
    }
  }
}
