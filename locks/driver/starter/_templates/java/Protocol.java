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
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/**
 * Lockpick's driver protocol, version 1. There is nothing to edit here.
 *
 * <p>Requests are served one at a time, on one thread, so a lock is released on the thread that
 * took it. With the cap concurrent each has a thread of its own, and with the cap cancel a cancelled
 * acquire is interrupted. An exception is answered "unknown": nobody can tell what the call did.
 */
final class Protocol {
    /**
     * Each endpoint is host:port. Faults reach only the traffic that goes there. With the cap
     * counting, the param permits says how many may hold a key.
     */
    record Config(String backend, List<String> endpoints, long ttlMillis, Map<String, String> params) {
        /** Rounds the TTL up to whole seconds. Call it while connecting, and the lock is judged by that TTL. */
        long seconds() {
            judgedTtlMillis = Math.floorDiv(ttlMillis + 999, 1000) * 1000;
            return judgedTtlMillis / 1000;
        }
    }

    /**
     * A wait of zero tries once. A fair lock runs {@code queued} once the request has its place.
     * With the cap shared, {@code shared} says that a reader asks.
     */
    record Request(String key, String owner, long waitMillis, Runnable queued, boolean shared) {
        /** Waits on behalf of a library that can only try. */
        Grant poll(Callable<Grant> tryOnce) throws Exception {
            for (long began = System.nanoTime(); ; Thread.sleep(10)) {
                ASKED.set(System.nanoTime());
                Grant grant = tryOnce.call();
                if (grant != null || (System.nanoTime() - began) / 1_000_000 >= waitMillis) return grant;
            }
        }

        /** Ends the wait of a library that has no timeout, on another thread. A grant that comes too late is released. */
        Grant block(Callable<Grant> take) throws Exception {
            var taken = new CompletableFuture<Grant>();
            new Thread(() -> {
                try {
                    Grant grant = take.call();
                    if (!taken.complete(grant)) grant.release().call();
                } catch (Exception e) {
                    taken.completeExceptionally(e);
                }
            }).start();
            try {
                return taken.orTimeout(Math.max(waitMillis, 100), TimeUnit.MILLISECONDS).get();
            } catch (InterruptedException e) {
                if (taken.cancel(false)) throw e;
                return taken.get();
            }
        }
    }

    /**
     * One acquisition. Each call returns false if the lock is no longer ours. Without the cap of
     * that name, {@code extend} and {@code token} are null. With a null {@code check}, the lock counts as
     * held while its lease must last. {@code release} returns null if the library does not say how it went.
     */
    record Grant(Callable<Boolean> check, Callable<Boolean> extend, Callable<Boolean> release, Long token) {}

    interface Lock {
        /** Any of token, extend, try, renews, reentrant, fair, concurrent, cancel, counting, shared. */
        List<String> caps();

        /** Returns null if the lock is still taken when the wait is over. */
        Grant acquire(Request request) throws Exception;
    }

    interface Connector {
        Lock connect(Config config) throws Exception;
    }

    /** How many released or lost grants stay addressable. */
    private static final int KEPT_GRANTS = 4096;

    /** When this thread last asked for a lock, whose lease began no earlier. */
    private static final ThreadLocal<Long> ASKED = new ThreadLocal<>();

    private static volatile long judgedTtlMillis;

    private record Hold(Grant grant, long leased) {}

    /** A request that a cancel can reach, before or after it has a thread. */
    private static final class Job {
        private Thread thread;
        private boolean cancelled;

        synchronized void runOn(Thread next) {
            thread = next;
            Thread.interrupted();
            if (cancelled) cancel();
        }

        synchronized void cancel() {
            cancelled = true;
            if (thread != null) thread.interrupt();
        }
    }

    private final PrintStream replies = System.out;
    private final Map<Object, Hold> holds = new ConcurrentHashMap<>();
    private final Map<Object, Job> acquiring = new ConcurrentHashMap<>();
    private final Set<Object> ended = new LinkedHashSet<>();
    private Lock lock;

    /** Answers requests until the input ends, then exits. */
    static void serve(Connector connector) throws IOException {
        var session = new Protocol();
        System.setOut(System.err); // printing goes to the client's log
        var in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        var worker = Executors.newSingleThreadExecutor();
        for (String line; (line = in.readLine()) != null; ) {
            if (line.isBlank()) continue;
            Map<String, Object> message = cast(new Json(line).value());
            var job = new Job();
            if ("acquire".equals(message.get("op"))) session.acquiring.put(message.get("id"), job);
            Runnable respond = () -> session.respond(connector, message, job);
            if ("cancel".equals(message.get("op")) || !session.has("concurrent") && !session.has("cancel")) respond.run();
            else if (session.has("concurrent")) new Thread(respond).start();
            else worker.execute(respond); // This thread must stay free to read a cancel.
        }
        Runtime.getRuntime().halt(0); // a library's threads must not keep the process alive
    }

    private boolean has(String cap) {
        return lock != null && lock.caps().contains(cap);
    }

    private void respond(Connector connector, Map<String, Object> message, Job job) {
        var reply = new HashMap<String, Object>(Map.of("id", message.get("id")));
        job.runOn(Thread.currentThread());
        try {
            reply.putAll(answer(connector, message));
        } catch (Exception e) {
            e.printStackTrace();
            reply.putAll(Map.of("result", "unknown", "error", e.toString()));
        } catch (Error e) { // such as a missing jar
            e.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
        job.runOn(null);
        acquiring.remove(message.get("id"));
        send(reply);
    }

    private void send(Map<String, ?> message) {
        replies.println(Json.write(message));
        replies.flush();
    }

    private Map<String, ?> answer(Connector connector, Map<String, Object> message) throws Exception {
        String op = String.valueOf(message.get("op"));
        if (op.equals("init") && Long.valueOf(1).equals(message.get("version"))) {
            judgedTtlMillis = (Long) message.get("ttl_ms");
            lock = connector.connect(new Config(
                    (String) message.get("backend"), cast(message.getOrDefault("endpoints", List.of())),
                    judgedTtlMillis, cast(message.getOrDefault("params", Map.of()))));
            return Map.of("result", "ok", "caps", lock.caps(), "ttl_ms", judgedTtlMillis);
        }
        return switch (op) {
            case "acquire" -> acquire(message);
            case "check", "extend", "release" -> Map.of("result", onGrant(op, message.get("grant")));
            case "cancel" -> {
                acquiring.getOrDefault(message.get("target"), new Job()).cancel();
                yield Map.of("result", "ok");
            }
            case "do" -> Map.of("result", "ok"); // answering shows that this process is awake
            case "time" -> Map.of("result", "ok", "unix_ms", System.currentTimeMillis());
            default -> Map.of("result", "unsupported", "error", "version 1 of this driver can't serve this " + op);
        };
    }

    private Map<String, ?> acquire(Map<String, Object> message) throws Exception {
        if (lock == null) throw new IllegalStateException("send init first");
        ASKED.set(System.nanoTime());
        Grant grant = lock.acquire(new Request(
                (String) message.get("key"), (String) message.getOrDefault("owner", ""),
                (Long) message.getOrDefault("wait_ms", 0L), () -> send(Map.of("queued", message.get("id"))),
                "shared".equals(message.get("mode"))));
        if (grant == null) return Map.of("result", "busy");
        holds.put(message.get("grant"), new Hold(grant, ASKED.get()));
        return grant.token() == null ? Map.of("result", "ok") : Map.of("result", "ok", "token", grant.token().toString());
    }

    private String onGrant(String op, Object name) throws Exception {
        Hold hold = holds.get(name);
        if (hold == null) return "lost";
        Grant grant = hold.grant();
        Callable<Boolean> call = switch (op) {
            case "check" -> grant.check() != null ? grant.check() : () -> surelyLeased(name, hold);
            case "extend" -> grant.extend();
            default -> grant.release();
        };
        if (call == null) return "unsupported";
        if (op.equals("release")) retire(name);
        long sent = System.nanoTime();
        Boolean ours = call.call();
        if (ours == null) return "unknown";
        if (ours && op.equals("extend")) holds.replace(name, new Hold(grant, sent));
        if (ours) return op.equals("check") ? "held" : "ok";
        retire(name);
        return "lost";
    }

    /** The check of a library that has none. It claims no more than the grant itself promised. */
    private synchronized Boolean surelyLeased(Object name, Hold hold) {
        if (ended.contains(name)) return false;
        double sure = judgedTtlMillis * (has("renews") ? 0.25 : 0.75); // A session may be older than the grant.
        return (System.nanoTime() - hold.leased()) / 1e6 < sure ? true : null;
    }

    private synchronized void retire(Object name) {
        if (ended.add(name) && ended.size() > KEPT_GRANTS) {
            Object oldest = ended.iterator().next();
            ended.remove(oldest);
            holds.remove(oldest);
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
