import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.ipc.ProtocolInfo;
import org.apache.hadoop.ipc.RPC;

/** An id service behind Hadoop RPC on loopback, and a client that calls it for every id. */
public final class RpcIds implements Ids {
    @ProtocolInfo(protocolName = "ids", protocolVersion = 1)
    public interface Service {
        int find(String dimension, String key) throws IOException;
    }

    public static final class Server implements Service {
        private final CachedIds cache;

        Server(CachedIds cache) {
            this.cache = cache;
        }

        @Override
        public int find(String dimension, String key) throws IOException {
            try {
                return cache.find(dimension, key);
            } catch (java.sql.SQLException e) {
                throw new IOException(e);
            }
        }
    }

    private final Service client;

    public RpcIds(CachedIds cache) throws IOException {
        Configuration settings = new Configuration();
        RPC.Server server = new RPC.Builder(settings)
                .setProtocol(Service.class)
                .setInstance(new Server(cache))
                .setBindAddress("127.0.0.1")
                .build();
        server.start();
        client = RPC.getProxy(Service.class, 1, server.getListenerAddress(), settings);
    }

    @Override
    public int find(String dimension, String key) throws IOException {
        return client.find(dimension, key);
    }
}
