import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.net.URLEncoder;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.framework.state.ConnectionState;
import org.apache.curator.retry.RetryNTimes;

/**
 * Curator's InterProcessMutex, with the connection listener that its documentation asks for. The
 * mutex belongs to the thread that took it, and Protocol makes every call on one thread.
 */
class CuratorLock implements Protocol.Lock {
    final CuratorFramework client;
    private final AtomicLong lostSessions = new AtomicLong();
    private volatile boolean suspended;

    CuratorLock(Protocol.Config config) throws Exception {
        client = CuratorFrameworkFactory.builder()
                .connectString(String.join(",", config.endpoints()))
                .ensembleTracker(false) // or Curator learns the servers' own addresses, and bypasses the faults
                .sessionTimeoutMs((int) config.ttlMillis())
                .connectionTimeoutMs((int) config.ttlMillis())
                .retryPolicy(new RetryNTimes(2, 100))
                .build();
        client.getConnectionStateListenable().addListener((source, state) -> {
            if (state == ConnectionState.LOST) lostSessions.incrementAndGet();
            suspended = !state.isConnected();
        });
        client.start();
        if (!client.blockUntilConnected(15, SECONDS)) throw new IOException("no ZooKeeper server answered");
    }

    @Override
    public List<String> caps() {
        return List.of("renews", "try");
    }

    @Override
    public Protocol.Grant acquire(Protocol.Request request) throws Exception {
        return take(new InterProcessMutex(client, "/locks/key-" + URLEncoder.encode(request.key(), UTF_8)), request);
    }

    Protocol.Grant take(InterProcessMutex mutex, Protocol.Request request) throws Exception {
        long session = session();
        if (!mutex.acquire(request.waitMillis(), MILLISECONDS)) return null;
        return new Protocol.Grant(() -> mutex.isOwnedByCurrentThread() && lasts(session), null, () -> release(mutex, session), null);
    }

    /** Numbers the client's sessions. */
    long session() {
        return lostSessions.get();
    }

    boolean lasts(long session) throws IOException {
        if (session() != session) return false;
        if (suspended) throw new IOException("the connection is suspended");
        return true;
    }

    private boolean release(InterProcessMutex mutex, long session) throws Exception {
        try {
            mutex.release();
        } catch (IllegalMonitorStateException alreadyReleased) {
            return false;
        }
        return session() == session;
    }

    public static void main(String[] args) throws Exception {
        Protocol.serve(switch (args.length == 0 ? "mutex" : args[0]) {
            case "mutex" -> CuratorLock::new;
            case "semaphore" -> CuratorRecipes.Semaphore::new;
            case "rwlock" -> CuratorRecipes.ReadWrite::new;
            case "latch" -> CuratorRecipes.Latch::new;
            default -> throw new IllegalArgumentException("name mutex, semaphore, rwlock or latch");
        });
    }
}
