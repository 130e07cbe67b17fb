import dimid.hadoop.DimidOutputFormat;
import dimid.hadoop.DimidRecord;
import java.io.IOException;
import java.time.Instant;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** Counts events by platform and day. Its arguments are the input and the load's id. */
public final class CountVisits extends Configured implements Tool {
  /** There is no reducer, since dimid adds up the rows that share a key. */
  public static final class Visits extends Mapper<LongWritable, Text, DimidRecord, NullWritable> {
    @Override
    protected void map(LongWritable offset, Text line, Context task)
        throws IOException, InterruptedException {
      String[] event = line.toString().split("\t");
      Instant time = Instant.ofEpochMilli(Long.parseLong(event[0]));
      task.write(DimidRecord.of(event[2], time, 1), NullWritable.get());
    }
  }

  @Override
  public int run(String[] args) throws Exception {
    Job job = Job.getInstance(getConf(), "count visits");
    job.setJarByClass(CountVisits.class);
    FileInputFormat.setInputPaths(job, args[0]);
    job.setMapperClass(Visits.class);
    job.setNumReduceTasks(0);

    job.setOutputFormatClass(DimidOutputFormat.class);
    DimidOutputFormat.setJobFiles(job.getConfiguration(), args[1], "visits.job");
    return job.waitForCompletion(true) ? 0 : 1;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new CountVisits(), args));
  }
}
