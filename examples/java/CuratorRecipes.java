import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.net.URLEncoder;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.curator.framework.recipes.leader.LeaderLatch;
import org.apache.curator.framework.recipes.leader.LeaderLatchListener;
import org.apache.curator.framework.recipes.locks.InterProcessReadWriteLock;
import org.apache.curator.framework.recipes.locks.InterProcessSemaphoreV2;

/** Curator's other recipes, on the client and the connection listener of CuratorLock. */
final class CuratorRecipes {
    /** A semaphore and a latch have no try, and take time even when they are free. */
    private static final long SHORTEST_WAIT = 250;

    private static String path(Protocol.Request request) {
        return "/recipes/key-" + URLEncoder.encode(request.key(), UTF_8);
    }

    static final class Semaphore extends CuratorLock {
        private final int permits;

        Semaphore(Protocol.Config config) throws Exception {
            super(config);
            permits = Integer.parseInt(config.params().get("permits"));
        }

        @Override
        public List<String> caps() {
            return List.of("counting", "renews");
        }

        @Override
        public Protocol.Grant acquire(Protocol.Request request) throws Exception {
            long session = session();
            var lease = new InterProcessSemaphoreV2(client, path(request), permits)
                    .acquire(Math.max(request.waitMillis(), SHORTEST_WAIT), MILLISECONDS);
            if (lease == null) return null;
            var open = new AtomicBoolean(true);
            Callable<Boolean> release = () -> {
                lease.close();
                return open.getAndSet(false) && session() == session;
            };
            return new Protocol.Grant(() -> open.get() && lasts(session), null, release, null);
        }
    }

    static final class ReadWrite extends CuratorLock {
        ReadWrite(Protocol.Config config) throws Exception {
            super(config);
        }

        @Override
        public List<String> caps() {
            return List.of("shared", "renews", "try");
        }

        @Override
        public Protocol.Grant acquire(Protocol.Request request) throws Exception {
            var lock = new InterProcessReadWriteLock(client, path(request));
            return take(request.shared() ? lock.readLock() : lock.writeLock(), request);
        }
    }

    /** To lead is to hold the lock, and closing the latch releases it. */
    static final class Latch extends CuratorLock {
        Latch(Protocol.Config config) throws Exception {
            super(config);
        }

        @Override
        public List<String> caps() {
            return List.of("renews");
        }

        @Override
        public Protocol.Grant acquire(Protocol.Request request) throws Exception {
            var latch = new LeaderLatch(client, path(request), request.owner());
            var deposed = new AtomicBoolean();
            latch.addListener(new LeaderLatchListener() {
                @Override
                public void isLeader() {}

                @Override
                public void notLeader() {
                    deposed.set(true);
                }
            });
            latch.start();
            if (!latch.await(Math.max(request.waitMillis(), SHORTEST_WAIT), MILLISECONDS)) {
                latch.close();
                if (!client.getZookeeperClient().isConnected()) throw new IOException("the connection is down");
                return null;
            }
            // A latch that has lost the lead may win it back, but that is no longer this grant.
            deposed.set(false);
            Callable<Boolean> check = () -> latch.hasLeadership() && !deposed.get();
            Callable<Boolean> release = () -> {
                boolean led = check.call();
                if (latch.getState() == LeaderLatch.State.STARTED) latch.close();
                return led ? null : false; // Its node is deleted in the background, and nobody hears how that went.
            };
            return new Protocol.Grant(check, null, release, null);
        }
    }
}
