package dimid.hadoop;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.util.function.Consumer;

/** A running dimid. When it fails, the exception carries its own message. */
final class Command implements Closeable {
  private final Process process;
  private final Thread listener;
  private volatile String lastWords = "";

  /** Gives each line of standard error to {@code listen}, on another thread. */
  Command(ProcessBuilder builder, Consumer<String> listen) throws IOException {
    process = builder.start();
    listener = new Thread(() -> readErrors(listen), "dimid's standard error");
    listener.setDaemon(true);
    listener.start();
  }

  private void readErrors(Consumer<String> listen) {
    try (BufferedReader lines =
        new BufferedReader(new InputStreamReader(process.getErrorStream(), UTF_8))) {
      for (String line; (line = lines.readLine()) != null; ) {
        lastWords = line;
        listen.accept(line);
      }
    } catch (IOException closed) {
      lastWords = closed.toString();
    }
  }

  void write(byte[] bytes, int size) throws IOException {
    try {
      process.getOutputStream().write(bytes, 0, size);
    } catch (IOException brokenPipe) {
      throw explain(brokenPipe);
    }
  }

  void endInput() throws IOException {
    try {
      process.getOutputStream().close();
    } catch (IOException brokenPipe) {
      throw explain(brokenPipe);
    }
  }

  /** After {@link #endInput}: copies all of standard output, and waits for success. */
  void finish(OutputStream out, Runnable progress) throws IOException {
    InputStream in = process.getInputStream();
    byte[] bytes = new byte[1 << 16];
    for (int size; (size = in.read(bytes)) > 0; progress.run()) {
      out.write(bytes, 0, size);
    }
    if (await() != 0) {
      throw explain(null);
    }
  }

  private int await() throws InterruptedIOException {
    try {
      listener.join();
      return process.waitFor();
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while waiting for dimid");
    }
  }

  private IOException explain(IOException cause) throws InterruptedIOException {
    int status = await();
    return new IOException(lastWords + " (exit status " + status + ")", cause);
  }

  /** Ends the process if it still runs. */
  @Override
  public void close() {
    process.destroy();
  }
}
