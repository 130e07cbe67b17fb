package dimid.hadoop;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.ObjLongConsumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.RecordWriter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.util.Progressable;

/**
 * One attempt's records, on their way through a dimid process for each job file into one output
 * file. Every task makes a part for every job file, with rows or not, so that all parts can be
 * numbered and a missing one is noticed.
 *
 * <p>Hadoop closes the writer of a failed task too. That is harmless: its file is never committed.
 */
final class PartWriter<K, V> extends RecordWriter<K, V>
    implements org.apache.hadoop.mapred.RecordWriter<K, V> {
  static final String COUNTERS = "dimid";
  private static final String COUNTER_LINE = "reporter:counter:" + COUNTERS + ",";

  private final Configuration conf;
  private final Path file;
  private final Progressable progress;
  private final ObjLongConsumer<String> count;
  private final Map<String, Command> commands = new LinkedHashMap<>();
  private final Line line = new Line();
  private final File rejects;
  private final List<File> filledRejects = new CopyOnWriteArrayList<>();

  PartWriter(Configuration conf, Path file, Progressable progress, ObjLongConsumer<String> count)
      throws IOException {
    this.conf = conf;
    this.file = file;
    this.progress = progress;
    this.count = count;
    Settings settings = new Settings(conf);
    settings.requireComplete();
    rejects = settings.takesRejects() ? Files.createTempDirectory("dimid").toFile() : null;
    Map<String, List<String>> loads = settings.loads();
    try {
      for (Map.Entry<String, List<String>> load : loads.entrySet()) {
        commands.put(load.getKey(), start(load.getValue(), commands.size(), loads.size()));
      }
    } catch (IOException failure) {
      cleanUp();
      throw failure;
    }
  }

  private Command start(List<String> words, int load, int loads) throws IOException {
    int reducers = conf.getInt(MRJobConfig.NUM_REDUCES, 1);
    int tasks = reducers > 0 ? reducers : conf.getInt(MRJobConfig.NUM_MAPS, 0);
    int task = conf.getInt(MRJobConfig.TASK_PARTITION, -1);
    int number = task * loads + load + 1;
    Collections.addAll(words, "--adapter", "--prepare", "--part=" + number + "/" + tasks * loads);
    File saved = new File(rejects, "part-" + number + ".csv");
    if (rejects != null) {
      words.add("--rejects=" + saved);
    }
    ProcessBuilder builder = new ProcessBuilder(words);
    // With this, dimid reports counters and progress as it does to Hadoop Streaming.
    builder.environment().put("mapreduce_task_partition", Integer.toString(task));
    return new Command(builder, message -> listen(message, saved));
  }

  private void listen(String message, File saved) {
    progress.progress();
    if (message.startsWith(COUNTER_LINE)) {
      String[] counter = message.substring(COUNTER_LINE.length()).split(",");
      count.accept(counter[0], Long.parseLong(counter[1]));
      if (counter[0].equals("rejected") && !counter[1].equals("0")) {
        filledRejects.add(saved);
      }
    } else {
      System.err.println(message);
    }
  }

  @Override
  public void write(K key, V value) throws IOException {
    line.spell(key, value);
    boolean isOnlyOne = line.jobFile == null && commands.size() == 1;
    Command command = isOnlyOne ? commands.values().iterator().next() : commands.get(line.jobFile);
    if (command == null) {
      throw new IOException(
          "a record must name one of " + commands.keySet() + ", not " + line.jobFile);
    }
    command.write(line.bytes(), line.size());
  }

  private void finish() throws IOException {
    try (OutputStream out = file.getFileSystem(conf).create(file, progress)) {
      for (Command command : commands.values()) {
        command.endInput();
      }
      for (Command command : commands.values()) {
        command.finish(out, progress::progress);
      }
      if (rejects == null && !filledRejects.isEmpty()) {
        throw new IOException("bad rows would be lost with the task: set dimid.rejects");
      }
      for (File saved : filledRejects) {
        Path copy = new Path(file.getParent(), "_rejects/" + saved.getName());
        FileUtil.copy(saved, copy.getFileSystem(conf), copy, false, conf);
      }
    } finally {
      cleanUp();
    }
  }

  private void cleanUp() {
    commands.values().forEach(Command::close);
    if (rejects != null) {
      FileUtil.fullyDelete(rejects);
    }
  }

  @Override
  public void close(TaskAttemptContext task) throws IOException {
    finish();
  }

  @Override
  public void close(Reporter reporter) throws IOException {
    finish();
  }
}
