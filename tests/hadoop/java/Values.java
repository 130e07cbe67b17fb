import dimid.hadoop.DimidOutputFormat;
import dimid.hadoop.DimidRecord;
import java.io.IOException;
import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.ZonedDateTime;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.DoubleWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.db.DBWritable;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.util.GenericOptionsParser;

/** Loads one record of each kind into the table v. Its argument is any file of one line. */
public final class Values {
  private static final class Row implements DBWritable {
    @Override
    public void write(PreparedStatement statement) throws SQLException {
      statement.setBoolean(7, true);
      statement.setInt(1, 1);
      statement.setString(2, "\\N");
      statement.setBigDecimal(3, new BigDecimal("1.234"));
      statement.setNull(4, Types.DOUBLE);
      statement.setTimestamp(5, Timestamp.valueOf("2027-01-02 23:30:00"));
      statement.setBytes(6, new byte[] {0, '"', '\n', (byte) 0xff});
    }

    @Override
    public void readFields(ResultSet unused) {}
  }

  public static final class Emitter extends Mapper<LongWritable, Text, Object, Object> {
    @Override
    protected void map(LongWritable offset, Text line, Context task)
        throws IOException, InterruptedException {
      task.write(new Row(), new Text("ignored"));
      task.write(
          new IntWritable(2),
          DimidRecord.of(
              "a,\"b\"\r\n\t\uD83D\uDC51",
              new BigDecimal("1E+3"),
              new DoubleWritable(1e-7),
              ZonedDateTime.parse("2027-01-02T23:30+08:00[Asia/Shanghai]"),
              new BytesWritable(new byte[0]),
              false));
      task.write(new Text("3\tC:\\new"), new Text("\\N\t1.5\t2027-01-02\t\t\\N"));
    }
  }

  public static void main(String[] all) throws Exception {
    Configuration conf = new Configuration();
    String input = new GenericOptionsParser(conf, all).getRemainingArgs()[0];
    DimidOutputFormat.setTable(conf, "values", "v", "k", "s", "d", "f", "t", "b", "yes");
    Job job = Job.getInstance(conf);
    FileInputFormat.setInputPaths(job, input);
    job.setMapperClass(Emitter.class);
    job.setNumReduceTasks(0);
    job.setOutputFormatClass(DimidOutputFormat.class);
    System.exit(job.waitForCompletion(true) ? 0 : 1);
  }
}
