import dimid.hadoop.DimidOutputFormat;
import java.io.IOException;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.db.DBConfiguration;
import org.apache.hadoop.mapreduce.lib.db.DBOutputFormat;
import org.apache.hadoop.mapreduce.lib.db.DBWritable;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;

/**
 * Loads tab-separated files in a job of two parallel maps on the local runner.
 *
 * <pre>HadoopLoad dimid|jdbc INPUT SCRATCH TABLE FIELD...</pre>
 *
 * With "jdbc" the maps look ids up in a local cache and write with DBOutputFormat, to $JDBC_URL.
 * It prints its seconds, which leave out the JVM's start.
 */
public final class HadoopLoad {
    private record Row(int[] values) implements DBWritable {
        @Override
        public void write(PreparedStatement insert) throws SQLException {
            for (int i = 0; i < values.length; i++) {
                insert.setInt(i + 1, values[i]);
            }
        }

        @Override
        public void readFields(ResultSet unused) {}
    }

    public static final class Names extends Mapper<LongWritable, Text, Text, NullWritable> {
        @Override
        protected void map(LongWritable offset, Text line, Context task)
                throws IOException, InterruptedException {
            if (offset.get() > 0) {
                task.write(line, NullWritable.get());
            }
        }
    }

    public static final class Resolved extends Mapper<LongWritable, Text, Row, NullWritable> {
        @Override
        public void run(Context task) throws IOException, InterruptedException {
            try (var db = DriverManager.getConnection(System.getenv("JDBC_URL"))) {
                CachedIds ids = new CachedIds(db);
                task.nextKeyValue();
                while (task.nextKeyValue()) {
                    String[] fields = task.getCurrentValue().toString().split("\t");
                    int[] values = {
                        ids.find("platform", fields[0]),
                        ids.find("date", fields[1]),
                        ids.find("browser", fields[2] + "\t" + fields[3]),
                        Integer.parseInt(fields[4]),
                        Integer.parseInt(fields[5]),
                        Integer.parseInt(fields[6])
                    };
                    task.write(new Row(values), NullWritable.get());
                }
            } catch (SQLException e) {
                throw new IOException(e);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Job job = Job.getInstance();
        Configuration conf = job.getConfiguration();
        conf.setInt("mapreduce.local.map.tasks.maximum", 2);
        conf.setInt("mapreduce.client.completion.pollinterval", 10);
        conf.setLong("mapreduce.input.fileinputformat.split.minsize", Long.MAX_VALUE);
        conf.set("mapreduce.output.fileoutputformat.outputdir", args[2] + "/" + UUID.randomUUID());
        FileInputFormat.setInputPaths(job, args[1]);
        job.setNumReduceTasks(0);
        String[] fields = java.util.Arrays.copyOfRange(args, 4, args.length);
        if (args[0].equals("dimid")) {
            job.setMapperClass(Names.class);
            job.setOutputFormatClass(DimidOutputFormat.class);
            DimidOutputFormat.setTable(conf, UUID.randomUUID().toString(), args[3], fields);
        } else {
            job.setMapperClass(Resolved.class);
            DBConfiguration.configureDB(conf, System.getenv("JDBC_DRIVER"), System.getenv("JDBC_URL"));
            DBOutputFormat.setOutput(job, args[3], fields);
        }

        long start = System.nanoTime();
        boolean succeeded = job.waitForCompletion(false);
        System.out.println((System.nanoTime() - start) / 1e9);
        System.exit(succeeded ? 0 : 1);
    }
}
