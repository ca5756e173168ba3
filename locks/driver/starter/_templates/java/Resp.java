import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;

/** Just enough of a Redis client for the placeholder lock. Delete it with that lock. */
final class Resp {
    private static final int TIMEOUT_MILLIS = 5000;

    private final URI address;
    private Socket socket;

    Resp(String endpoint) throws IOException {
        address = URI.create("redis://" + endpoint);
        eval("return 1", List.of()); // connect now, so that an early fault finds a connection
    }

    /** Runs a Lua script that returns an integer. */
    long eval(String script, List<String> keys, Object... args) throws IOException {
        var words = new ArrayList<Object>(List.of("EVAL", script, keys.size()));
        words.addAll(keys);
        words.addAll(List.of(args));
        var request = new StringBuilder("*" + words.size() + "\r\n");
        for (Object word : words) {
            request.append('$').append(word.toString().getBytes(UTF_8).length).append("\r\n").append(word).append("\r\n");
        }
        try {
            return call(request.toString());
        } catch (IOException e) {
            socket.close(); // or a late reply would answer the next call
            throw e;
        }
    }

    private long call(String request) throws IOException {
        if (socket == null || socket.isClosed()) {
            socket = new Socket();
            socket.setSoTimeout(TIMEOUT_MILLIS);
            socket.connect(new InetSocketAddress(address.getHost(), address.getPort()), TIMEOUT_MILLIS);
        }
        socket.getOutputStream().write(request.getBytes(UTF_8));
        var line = new StringBuilder();
        for (int c; (c = socket.getInputStream().read()) != '\n'; line.append((char) c)) {
            if (c < 0) throw new IOException("Redis closed the connection");
        }
        if (line.charAt(0) != ':') throw new IOException("Redis answered " + line);
        return Long.parseLong(line.substring(1).trim());
    }
}
