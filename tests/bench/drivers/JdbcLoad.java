import java.io.BufferedReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * Loads tab-separated files the usual way: JDBC batches, with one task, connection and transaction
 * for each file.
 *
 * <pre>JdbcLoad plain|cached|rpc BATCH SQL FILE...</pre>
 *
 * With "plain" each field is a parameter. Otherwise the first four fields name a platform, a day and
 * a browser, whose ids come from a local cache or from one Hadoop RPC each. $JDBC_URL names the
 * database. It prints its seconds, which leave out the JVM's start.
 */
public final class JdbcLoad {
    public static void main(String[] args) throws Exception {
        int batch = Integer.parseInt(args[1]);
        List<Callable<Void>> tasks = new ArrayList<>();
        for (String file : Arrays.copyOfRange(args, 3, args.length)) {
            Connection db = connect();
            Ids ids = switch (args[0]) {
                case "cached" -> new CachedIds(db);
                case "rpc" -> new RpcIds(new CachedIds(connect()));
                default -> null;
            };
            tasks.add(() -> load(db, ids, batch, args[2], Path.of(file)));
        }

        long start = System.nanoTime();
        int status = 0;
        for (Future<Void> task : Executors.newCachedThreadPool().invokeAll(tasks)) {
            try {
                task.get();
            } catch (Exception e) {
                e.printStackTrace();
                status = 1;
            }
        }
        System.out.println((System.nanoTime() - start) / 1e9);
        System.exit(status);
    }

    private static Connection connect() throws SQLException {
        return DriverManager.getConnection(System.getenv("JDBC_URL"));
    }

    private static Void load(Connection db, Ids ids, int batch, String sql, Path file)
            throws Exception {
        db.setAutoCommit(false);
        try (BufferedReader lines = Files.newBufferedReader(file);
                PreparedStatement insert = db.prepareStatement(sql)) {
            lines.readLine();
            long rows = 0;
            for (String line; (line = lines.readLine()) != null; ) {
                bind(insert, ids, line.split("\t", -1));
                insert.addBatch();
                if (++rows % batch == 0) {
                    insert.executeBatch();
                }
            }
            insert.executeBatch();
        }
        db.commit();
        return null;
    }

    private static void bind(PreparedStatement insert, Ids ids, String[] fields) throws Exception {
        if (ids == null) {
            for (int i = 0; i < fields.length; i++) {
                insert.setString(i + 1, fields[i]);
            }
            return;
        }
        insert.setInt(1, ids.find("platform", fields[0]));
        insert.setInt(2, ids.find("date", fields[1]));
        insert.setInt(3, ids.find("browser", fields[2] + "\t" + fields[3]));
        for (int i = 4; i < fields.length; i++) {
            insert.setInt(i, Integer.parseInt(fields[i]));
        }
    }
}
