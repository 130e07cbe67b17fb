import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.mapreduce.v2.MiniMRYarnCluster;

/** Runs HDFS and YARN in the given folder, writes their settings there, and stays up. */
public final class Cluster {
  public static void main(String[] args) throws Exception {
    Path folder = Path.of(args[0]);
    System.setProperty("test.build.data", folder.resolve("data").toString());
    Configuration conf = new Configuration();
    conf.setInt("dfs.heartbeat.interval", 1);
    conf.setInt("dfs.replication", 1);
    conf.setInt("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", 100);
    conf.setInt("yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms", 100);
    conf.setInt("yarn.minicluster.yarn.nodemanager.resource.memory-mb", 16384);
    conf.setInt("yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage", 100);
    conf.set("yarn.scheduler.capacity.maximum-am-resource-percent", "1");
    new MiniDFSCluster.Builder(conf).build().waitActive();

    MiniMRYarnCluster yarn = new MiniMRYarnCluster("yarn", 1);
    yarn.init(conf);
    yarn.start();
    Runtime.getRuntime().addShutdownHook(new Thread(yarn::stop)); // which ends the containers
    try (Writer out = Files.newBufferedWriter(folder.resolve("draft.xml"))) {
      yarn.getConfig().writeXml(out);
    }
    Files.move(folder.resolve("draft.xml"), folder.resolve("cluster.xml"));
    Thread.currentThread().join();
  }
}
