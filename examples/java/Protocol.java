import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;

/**
 * Lockpick's driver protocol, version 1. There is nothing to edit here.
 *
 * <p>Requests are served one at a time, on one thread, so a lock is released on the thread that
 * took it. An exception is answered "unknown": nobody can tell what the call did.
 */
final class Protocol {
    /**
     * Each endpoint is host:port. Faults reach only the traffic that goes there. With the cap
     * counting, the param permits says how many may hold a key.
     */
    record Config(String backend, List<String> endpoints, long ttlMillis, Map<String, String> params) {}

    /**
     * A wait of zero tries once. A fair lock runs {@code queued} once the request has its place.
     * With the cap shared, {@code shared} says that a reader asks.
     */
    record Request(String key, String owner, long waitMillis, Runnable queued, boolean shared) {}

    /**
     * One acquisition. Each call returns false if the lock is no longer ours. Without the cap of
     * that name, {@code extend} and {@code token} are null.
     */
    record Grant(Callable<Boolean> check, Callable<Boolean> extend, Callable<Boolean> release, Long token) {}

    interface Lock {
        /** Any of token, extend, try, renews, reentrant, fair, counting, shared. */
        List<String> caps();

        /** Returns null if the lock is still taken when the wait is over. */
        Grant acquire(Request request) throws Exception;
    }

    interface Connector {
        Lock connect(Config config) throws Exception;
    }

    /** How many released or lost grants stay addressable. */
    private static final int KEPT_GRANTS = 4096;

    private final PrintStream replies = System.out;
    private final Map<Object, Grant> grants = new HashMap<>();
    private final Set<Object> ended = new LinkedHashSet<>();
    private Lock lock;

    /** Answers requests until the input ends, then exits. */
    static void serve(Connector connector) throws IOException {
        var session = new Protocol();
        System.setOut(System.err); // printing goes to the client's log
        var in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line; (line = in.readLine()) != null; ) {
            if (line.isBlank()) continue;
            Map<String, Object> message = cast(new Json(line).value());
            var reply = new HashMap<String, Object>(Map.of("id", message.get("id")));
            try {
                reply.putAll(session.answer(connector, message));
            } catch (Exception e) {
                e.printStackTrace();
                reply.putAll(Map.of("result", "unknown", "error", e.toString()));
            } catch (Error e) { // such as a missing jar
                e.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
            session.send(reply);
        }
        Runtime.getRuntime().halt(0); // a library's threads must not keep the process alive
    }

    private void send(Map<String, ?> message) {
        replies.println(Json.write(message));
        replies.flush();
    }

    private Map<String, ?> answer(Connector connector, Map<String, Object> message) throws Exception {
        String op = String.valueOf(message.get("op"));
        if (op.equals("init") && Long.valueOf(1).equals(message.get("version"))) {
            lock = connector.connect(new Config(
                    (String) message.get("backend"), cast(message.getOrDefault("endpoints", List.of())),
                    (Long) message.get("ttl_ms"), cast(message.getOrDefault("params", Map.of()))));
            return Map.of("result", "ok", "caps", lock.caps());
        }
        return switch (op) {
            case "acquire" -> acquire(message);
            case "check", "extend", "release" -> Map.of("result", onGrant(op, message.get("grant")));
            case "do" -> Map.of("result", "ok"); // answering shows that this process is awake
            case "time" -> Map.of("result", "ok", "unix_ms", System.currentTimeMillis());
            default -> Map.of("result", "unsupported", "error", "version 1 of this driver can't serve this " + op);
        };
    }

    private Map<String, ?> acquire(Map<String, Object> message) throws Exception {
        if (lock == null) throw new IllegalStateException("send init first");
        Grant grant = lock.acquire(new Request(
                (String) message.get("key"), (String) message.getOrDefault("owner", ""),
                (Long) message.getOrDefault("wait_ms", 0L), () -> send(Map.of("queued", message.get("id"))),
                "shared".equals(message.get("mode"))));
        if (grant == null) return Map.of("result", "busy");
        grants.put(message.get("grant"), grant);
        return grant.token() == null ? Map.of("result", "ok") : Map.of("result", "ok", "token", grant.token().toString());
    }

    private String onGrant(String op, Object name) throws Exception {
        Grant grant = grants.get(name);
        if (grant == null) return "lost";
        Callable<Boolean> call = switch (op) {
            case "check" -> grant.check();
            case "extend" -> grant.extend();
            default -> grant.release();
        };
        if (call == null) return "unsupported";
        if (op.equals("release")) retire(name);
        if (call.call()) return op.equals("check") ? "held" : "ok";
        retire(name);
        return "lost";
    }

    private void retire(Object name) {
        if (ended.add(name) && ended.size() > KEPT_GRANTS) {
            Object oldest = ended.iterator().next();
            ended.remove(oldest);
            grants.remove(oldest);
        }
    }

    @SuppressWarnings("unchecked")
    private static <T> T cast(Object value) {
        return (T) value;
    }

    /** The JDK has no JSON, and a library here could clash with the lock's own. */
    private static final class Json {
        private final String text;
        private int at;

        Json(String text) {
            this.text = text;
        }

        Object value() {
            if (take('"')) return string();
            if (take('{')) {
                var object = new HashMap<Object, Object>();
                while (!take('}')) object.put(value(), value());
                return object;
            }
            if (take('[')) {
                var array = new ArrayList<Object>();
                while (!take(']')) array.add(value());
                return array;
            }
            int start = at;
            while (",]} \t".indexOf(text.charAt(at)) < 0) at++;
            String word = text.substring(start, at);
            if (word.equals("null")) return null;
            if (word.equals("true") || word.equals("false")) return Boolean.valueOf(word);
            if (word.matches("-?\\d{1,18}")) return Long.valueOf(word);
            return Double.valueOf(word);
        }

        /** Skips separators, which well-formed input makes redundant, then takes c if it is next. */
        private boolean take(char c) {
            while (",: \t".indexOf(text.charAt(at)) >= 0) at++;
            if (text.charAt(at) != c) return false;
            at++;
            return true;
        }

        private String string() {
            var out = new StringBuilder();
            for (char c; (c = text.charAt(at++)) != '"'; ) {
                if (c != '\\') {
                    out.append(c);
                } else if ((c = text.charAt(at++)) == 'u') {
                    out.append((char) Integer.parseInt(text, at, at += 4, 16));
                } else {
                    out.append("\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(c)));
                }
            }
            return out.toString();
        }

        static String write(Object value) {
            if (value instanceof Map<?, ?> object) {
                return object.entrySet().stream().map(e -> write(e.getKey()) + ":" + write(e.getValue()))
                        .collect(Collectors.joining(",", "{", "}"));
            }
            if (value instanceof List<?> array) {
                return array.stream().map(Json::write).collect(Collectors.joining(",", "[", "]"));
            }
            if (!(value instanceof String string)) return String.valueOf(value);
            var out = new StringBuilder("\"");
            for (char c : string.toCharArray()) {
                if (c < ' ' || c > '~' || c == '"' || c == '\\') out.append(String.format("\\u%04x", (int) c));
                else out.append(c);
            }
            return out.append('"').toString();
        }
    }
}
