import dimid.hadoop.DimidOutputFormat;
import dimid.hadoop.DimidRecord;
import java.io.IOException;
import java.nio.file.Files;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.RecordWriter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat;
import org.apache.hadoop.util.GenericOptionsParser;

/**
 * Jobs that load their input's lines.
 *
 * <p>Usage: Copy [GENERIC_OPTION...] maps|reduces|mapred INPUT
 */
public final class Copy {
  /** test.fault.TASK.ATTEMPT says what befalls that attempt. */
  private static boolean befalls(TaskAttemptContext task, String fault) throws IOException {
    int number = task.getTaskAttemptID().getTaskID().getId();
    String attempt = number + "." + task.getTaskAttemptID().getId();
    Configuration conf = task.getConfiguration();
    if (!fault.equals(conf.get("test.fault." + attempt))) {
      return false;
    }
    Files.createFile(java.nio.file.Path.of(conf.get("test.notes"), fault));
    return true;
  }

  public static final class FaultyMapper extends Mapper<LongWritable, Text, Text, NullWritable> {
    private int count;

    @Override
    protected void map(LongWritable offset, Text line, Context task)
        throws IOException, InterruptedException {
      if ((count == 0 && befalls(task, "before")) || (count == 100 && befalls(task, "during"))) {
        throw new IOException("a planned fault");
      }
      if (count++ == 100 && befalls(task, "stall")) {
        Thread.currentThread().join();
      }
      task.write(line, NullWritable.get());
    }
  }

  public static final class FaultyFormat<K, V> extends DimidOutputFormat<K, V> {
    @Override
    public RecordWriter<K, V> getRecordWriter(TaskAttemptContext context) throws IOException {
      RecordWriter<K, V> writer = super.getRecordWriter(context);
      return new RecordWriter<>() {
        @Override
        public void write(K key, V value) throws IOException, InterruptedException {
          writer.write(key, value);
        }

        @Override
        public void close(TaskAttemptContext task) throws IOException, InterruptedException {
          writer.close(task);
          if (befalls(task, "after")) {
            Runtime.getRuntime().halt(1);
          }
        }
      };
    }
  }

  /** A line's first field names its job file. */
  public static final class NamingReducer
      extends org.apache.hadoop.mapreduce.Reducer<Text, Text, DimidRecord, NullWritable> {
    @Override
    protected void reduce(Text jobFile, Iterable<Text> rows, Context task)
        throws IOException, InterruptedException {
      for (Text row : rows) {
        Object[] values = row.toString().split("\t");
        task.write(DimidRecord.forJob(jobFile.toString(), values), NullWritable.get());
      }
    }
  }

  private static boolean runMapred(JobConf job, String input) throws IOException {
    org.apache.hadoop.mapred.FileInputFormat.setInputPaths(job, input);
    job.setInputFormat(org.apache.hadoop.mapred.KeyValueTextInputFormat.class);
    job.setOutputKeyClass(Text.class);
    job.setOutputFormat(DimidOutputFormat.class);
    return JobClient.runJob(job).isSuccessful();
  }

  private static boolean runMapreduce(Job job, boolean reduces, String input) throws Exception {
    job.setJarByClass(Copy.class);
    FileInputFormat.setInputPaths(job, input);
    job.setOutputFormatClass(FaultyFormat.class);
    if (reduces) {
      job.setInputFormatClass(KeyValueTextInputFormat.class);
      job.setMapOutputKeyClass(Text.class);
      job.setReducerClass(NamingReducer.class);
    } else {
      job.setMapperClass(FaultyMapper.class);
      job.setNumReduceTasks(0);
    }
    return job.waitForCompletion(true);
  }

  public static void main(String[] all) throws Exception {
    Configuration conf = new Configuration();
    String[] args = new GenericOptionsParser(conf, all).getRemainingArgs();
    boolean succeeded =
        args[0].equals("mapred")
            ? runMapred(new JobConf(conf, Copy.class), args[1])
            : runMapreduce(Job.getInstance(conf), args[0].equals("reduces"), args[1]);
    System.exit(succeeded ? 0 : 1);
  }
}
